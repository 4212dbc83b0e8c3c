import { useState, type ReactNode, type SubmitEvent } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { Button } from '../ui/Button.tsx'
import { useAttempt } from '../ui/errors.ts'
import { Refusal } from './rows.tsx'

interface Props {
  /** Of the two boxes. */
  labels: [name: string, target: string]
  placeholder: string
  /** What it throws is shown, and the boxes keep their text. */
  add: (name: string, target: string) => Promise<unknown>
}

const empty = { name: '', target: '' }

/** Adds a name for a command or an address. */
export function NewEntryForm({ labels, placeholder, add }: Props): ReactNode {
  const [typed, setTyped] = useState(empty)
  const [problem, setProblem] = useState<string | null>(null)
  const [busy, start] = useAttempt()
  const [name, target] = [typed.name.trim(), typed.target.trim()]
  async function save(): Promise<void> {
    try {
      await add(name, target)
    } catch (error) {
      return setProblem(`${name} is not added. ${messageOf(error)}`)
    }
    setProblem(null)
    setTyped(empty)
  }
  function submit(event: SubmitEvent): void {
    event.preventDefault()
    start(save)
  }
  return (
    <form className="settings-row new-entry" onSubmit={submit}>
      <input
        className="input"
        aria-label={labels[0]}
        placeholder="Name"
        value={typed.name}
        onChange={(event) => setTyped({ ...typed, name: event.target.value })}
      />
      <input
        className="input mono"
        aria-label={labels[1]}
        placeholder={placeholder}
        spellCheck={false}
        value={typed.target}
        onChange={(event) => setTyped({ ...typed, target: event.target.value })}
      />
      <Button type="submit" busy={busy} disabled={!name || !target}>
        Add
      </Button>
      {problem && <Refusal text={problem} />}
    </form>
  )
}
