import { Circle, CircleCheck } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import type { Approval } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Markdown } from '../ui/Markdown.tsx'
import { AnswerField } from './AnswerField.tsx'

export function QuestionBody({ approval: { id, detail, choices = [], multiple } }: { approval: Approval }): ReactNode {
  const [words, setWords] = useState('')
  const [picked, setPicked] = useState<readonly string[]>([])
  const reply = (text: string): void => attempt(api.inbox.reply({ id, text: [...picked, text].join('\n').trim() }))
  const toggle = (choice: string): void =>
    setPicked(choices.filter((each) => picked.includes(each) !== (each === choice)))
  return (
    <>
      <div className="asked" tabIndex={0}>
        <Markdown text={detail} streaming={false} />
      </div>
      {choices.length > 0 && (
        <div className="row wrap choices">
          {choices.map((choice) => (
            <Button
              key={choice}
              small
              icon={multiple ? (picked.includes(choice) ? CircleCheck : Circle) : undefined}
              aria-pressed={multiple ? picked.includes(choice) : undefined}
              data-repeats={multiple || undefined}
              onClick={() => (multiple ? toggle(choice) : reply(choice))}
            >
              {choice}
            </Button>
          ))}
          {multiple && (
            <Button small variant="primary" disabled={picked.length === 0} onClick={() => reply(words)}>
              Answer
            </Button>
          )}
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
