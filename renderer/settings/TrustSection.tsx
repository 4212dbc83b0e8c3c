import type { ReactNode } from 'react'
import type { AwaitingTrust } from '../../shared/contract/projects.ts'
import type { Project } from '../../shared/projects.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Row, Section, SwitchRow } from './rows.tsx'

/** Texts that are alike, such as Husky's launchers, are shown once. */
function Waiting({ alike }: { alike: readonly AwaitingTrust[] }): ReactNode {
  const [{ text, before, worktree }] = alike as [AwaitingTrust]
  const names = alike.map(({ name }) => name).join(', ')
  return (
    <div className="settings-row awaiting-trust" role="group" aria-label={names}>
      <p className="small">
        {names}
        {worktree !== null && <span className="muted">, in the worktree {worktree}</span>}
      </p>
      <pre className="output" tabIndex={0}>
        {text.trimEnd()}
      </pre>
      {before !== null && (
        <>
          <p className="muted small">You trusted</p>
          <pre className="output muted" tabIndex={0}>
            {before.trimEnd()}
          </pre>
        </>
      )}
    </div>
  )
}

export function TrustSection({ project, waiting }: { project: Project; waiting: readonly AwaitingTrust[] }): ReactNode {
  const trust = (trusted: boolean): Promise<unknown> =>
    api.projects.trust({ projectId: project.id, trusted, shown: waiting.map(({ id }) => id) })
  const groups = Map.groupBy(waiting, ({ text, before, worktree }) => JSON.stringify([text, before, worktree]))
  return (
    <Section title="Trust">
      <SwitchRow
        label="Trust this project"
        hint="Lets the commands, MCP servers and git hooks in its files run, and its instructions import the outside files shown here. A change to one asks again."
        checked={project.trusted}
        save={trust}
      />
      {Array.from(groups, ([key, alike]) => (
        <Waiting key={key} alike={alike} />
      ))}
      {project.trusted && waiting.length > 0 && (
        <Row label="New since you trusted it" hint="What is shown above does not run yet.">
          <Button onClick={() => attempt(trust(true))}>Trust the changes</Button>
        </Row>
      )}
    </Section>
  )
}
