import { FolderOpen } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Workspace } from '../../shared/projects.ts'
import { api } from '../host/api.ts'
import { attempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { McpServerRow } from './McpServerRow.tsx'
import { NewEntryForm } from './NewEntryForm.tsx'
import { Section } from './rows.tsx'
import { readCommand } from './typed-command.ts'
import { useShownWorkspace } from './use-shown-workspace.ts'

async function addServer(workspaceId: string, name: string, target: string): Promise<void> {
  const [command, ...args] = /^https?:\/\//i.test(target) ? [] : readCommand(target)
  await api.mcp.add({ name, server: command ? { command, args } : { type: 'http', url: target } })
  attempt(api.mcp.restart({ workspaceId, name }))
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
            <NewEntryForm
              labels={['Server name', 'Server command or address']}
              placeholder="A command, or https://…"
              add={(name, target) => addServer(workspaceId, name, target)}
            />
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
