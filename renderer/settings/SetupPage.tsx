import { FolderOpen } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Workspace } from '../../shared/projects.ts'
import { setupHeadings, type SetupItem } from '../../shared/setup-items.ts'
import { api } from '../host/api.ts'
import { Empty, Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { Section } from './rows.tsx'
import { useShownWorkspace } from './use-shown-workspace.ts'

function Item({ item: { kind, name, file, description, note } }: { item: SetupItem }): ReactNode {
  return (
    <div className="settings-row setup-item">
      <div className="row">
        <span className="grow">{kind === 'command' && name !== file ? `/${name}` : name}</span>
        {name !== file && <span className="setup-file muted small">{file}</span>}
      </div>
      {description && (
        <p className="muted small truncate" title={description}>
          {description}
        </p>
      )}
      {note && <p className="setup-note small">{note}</p>}
    </div>
  )
}

function Items({ workspace, branchId }: { workspace: Workspace; branchId: string | undefined }): ReactNode {
  const workspaceId = workspace.id
  const load = useLoad(workspaceId, () => api.setup.list({ workspaceId, branchId }), ['project.changed'])
  return (
    <Loaded load={load}>
      {(items) => (
        <>
          <p className="muted">
            {items.length > 0
              ? 'What the built-in agent takes from your own files and from those in '
              : 'There is no AGENTS.md or CLAUDE.md, and no skill, command, sub-agent or deny rule, in your home or in '}
            <span className="setup-folder">{workspace.directory}</span>. Each turn reads them anew.
          </p>
          {setupHeadings(items).map(([heading, members]) => (
            <Section key={heading} title={heading}>
              {members.map((item, index) => (
                <Item key={index} item={item} />
              ))}
            </Section>
          ))}
        </>
      )}
    </Loaded>
  )
}

export function SetupPage({ projectId }: { projectId: string | undefined }): ReactNode {
  const { workspace, branchId } = useShownWorkspace(projectId)
  if (!workspace)
    return (
      <Empty icon={FolderOpen} title="No project is open">
        Open a folder to see its instructions, skills and commands.
      </Empty>
    )
  return <Items workspace={workspace} branchId={branchId} />
}
