import { GitBranch } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import type { Report, ShipProps } from './steps.ts'

/** A worktree's branch has a generated name, which would go into the history and onto the remote. */
export function BranchName({ workspaceId, status: { branch, shown }, steps }: ShipProps): ReactNode {
  const [name, setName] = useState<string | null>(null)
  async function rename(): Promise<Report> {
    const report = await api.ship.rename({ workspaceId, shown, name: name ?? '' })
    setName(null)
    return report
  }
  if (name === null) {
    return (
      <li className="row">
        <GitBranch className="muted" />
        <span className="grow truncate">{branch}</span>
        <Button onClick={() => setName(branch)}>Rename…</Button>
      </li>
    )
  }
  const ready = !steps.busy && name.trim() !== ''
  return (
    <li className="row">
      <GitBranch className="muted" />
      <input
        className="input grow"
        autoFocus
        aria-label="Branch name"
        spellCheck={false}
        value={name}
        onFocus={(event) => event.target.select()}
        onChange={(event) => setName(event.target.value)}
        onKeyDown={({ key }) => {
          if (key === 'Enter' && ready) steps.run('rename', rename)
        }}
      />
      <Button onClick={() => setName(null)}>Keep</Button>
      <Button variant="primary" disabled={!ready} onClick={() => steps.run('rename', rename)}>
        Rename
      </Button>
    </li>
  )
}
