import { X } from 'lucide-react'
import type { ReactNode } from 'react'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { InputRow, Section } from './rows.tsx'

interface AllowedListProps {
  title: string
  noun: string
  hint: string
  example: string
  entries: readonly string[]
  /** Why an entry cannot be added, if it cannot. */
  objection: (entry: string) => string | undefined
  save: (change: (entries: readonly string[]) => string[]) => Promise<void>
}

/** What a project allows without asking, with a way to remove each entry and to add one. */
export function AllowedList({ title, noun, hint, example, entries, objection, save }: AllowedListProps): ReactNode {
  async function add(entry: string): Promise<void> {
    if (!entry) return
    const refusal = objection(entry)
    if (refusal) throw new Error(refusal)
    await save((now) => [...new Set([...now, entry])])
  }
  return (
    <Section title={title}>
      {entries.map((entry) => (
        <div key={entry} className="settings-row">
          <code className="grow">{entry}</code>
          <IconButton
            small
            icon={X}
            label={`Remove the ${noun} ${entry}`}
            onClick={() => attempt(save((now) => now.filter((other) => other !== entry)))}
          />
        </div>
      ))}
      <InputRow
        label={`Add a ${noun}`}
        hint={`${hint} Enter adds it.`}
        onlyOnEnter
        className="mono"
        placeholder={example}
        value=""
        save={add}
      />
    </Section>
  )
}
