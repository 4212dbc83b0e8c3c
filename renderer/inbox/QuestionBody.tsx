import { useState, type ReactNode } from 'react'
import type { Approval } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Markdown } from '../ui/Markdown.tsx'
import { AnswerField } from './AnswerField.tsx'

export function QuestionBody({ approval: { id, detail, choices = [] } }: { approval: Approval }): ReactNode {
  const [words, setWords] = useState('')
  const reply = (text: string): void => attempt(api.inbox.reply({ id, text }))
  return (
    <>
      <div className="asked" tabIndex={0}>
        <Markdown text={detail} streaming={false} />
      </div>
      {choices.length > 0 && (
        <div className="row wrap choices">
          {choices.map((choice) => (
            <Button key={choice} small onClick={() => reply(choice)}>
              {choice}
            </Button>
          ))}
        </div>
      )}
      <div className="row wrap approval-buttons">
        <AnswerField
          label="Your answer"
          placeholder={choices.length > 0 ? 'Or write an answer, and press Enter' : 'Write an answer, and press Enter'}
          value={words}
          onChange={setWords}
          onEnter={() => words.trim() && reply(words)}
        />
        <Button small variant="ghost" onClick={() => attempt(api.inbox.answer({ id, decision: 'deny' }))}>
          Let it decide
        </Button>
      </div>
    </>
  )
}
