import { FolderOpen } from 'lucide-react'
import { useState, type ReactNode, type SubmitEvent } from 'react'
import { messageOf } from '../../shared/errors.ts'
import type { Workspace } from '../../shared/projects.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt, useAttempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { McpServerRow } from './McpServerRow.tsx'
import { Refusal, Section } from './rows.tsx'
import { readCommand } from './typed-command.ts'
import { useShownWorkspace } from './use-shown-workspace.ts'

function NewServer({ workspaceId }: { workspaceId: string }): ReactNode {
  const [typed, setTyped] = useState({ name: '', target: '' })
  const [problem, setProblem] = useState<string | null>(null)
  const [busy, start] = useAttempt()
  const [name, target] = [typed.name.trim(), typed.target.trim()]
  async function add(): Promise<void> {
    try {
      const [command, ...args] = /^https?:\/\//i.test(target) ? [] : readCommand(target)
      await api.mcp.add({ name, server: command ? { command, args } : { type: 'http', url: target } })
    } catch (error) {
      return setProblem(messageOf(error))
    }
    setProblem(null)
    setTyped({ name: '', target: '' })
    attempt(api.mcp.restart({ workspaceId, name }))
  }
  function submit(event: SubmitEvent): void {
    event.preventDefault()
    start(add)
  }
  return (
    <form className="settings-row new-agent" onSubmit={submit}>
      <input
        className="input"
        aria-label="Server name"
        placeholder="Name"
        value={typed.name}
        onChange={(event) => setTyped({ ...typed, name: event.target.value })}
      />
      <input
        className="input mono"
        aria-label="Server command or address"
        placeholder="A command, or https://…"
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

function Servers({ workspace }: { workspace: Workspace }): ReactNode {
  const workspaceId = workspace.id
  const load = useLoad(workspaceId, () => api.mcp.list({ workspaceId }), [
    'mcp.changed',
    'settings.changed',
    'project.changed',
  ])
  return (
    <Loaded load={load}>
      {({ servers, problems }) => (
        <>
          <p className="muted">
            Every agent in <span className="setup-folder">{workspace.directory}</span> gets the servers of its
            .mcp.json, your own, and those that you have for Claude Code and Codex. They start with the first turn, and
            keep running.
          </p>
          {problems.map((problem) => (
            <Notice key={problem} tone="danger">
              {problem}
            </Notice>
          ))}
          {[...Map.groupBy(servers, ({ source }) => source)].map(([source, members]) => (
            <Section
              key={source}
              title={headings[source]}
              aside={<span className="muted small">{members[0]?.file}</span>}
            >
              {members.map((server) => (
                <McpServerRow key={`${server.name} ${server.target}`} server={server} workspace={workspace} />
              ))}
            </Section>
          ))}
          <Section title="Add your own">
            <NewServer workspaceId={workspaceId} />
          </Section>
        </>
      )}
    </Loaded>
  )
}

const headings = { project: 'This project', pleach: 'Your own', claude: 'From Claude Code', codex: 'From Codex' }

export function McpPage({ projectId }: { projectId: string | undefined }): ReactNode {
  const { workspace } = useShownWorkspace(projectId)
  if (workspace) return <Servers workspace={workspace} />
  return (
    <Empty icon={FolderOpen} title="No project is open">
      Open a folder to see its MCP servers, and your own.
    </Empty>
  )
}
