import { useEffect, type ReactNode } from 'react'
import { api } from '../host/api.ts'
import { onOutsideChanges } from '../host/outside-changes.ts'
import { MissingFolder } from '../projects/MissingFolder.tsx'
import { ProposedCommands } from '../projects/ProposedCommands.tsx'
import { useProject } from '../state/projects.ts'
import { useSettings } from '../state/settings.ts'
import { Button } from '../ui/Button.tsx'
import { Notice } from '../ui/marks.tsx'
import { useLoad } from '../ui/use-load.ts'
import { WorkspaceBanner } from '../worktrees/WorkspaceBanner.tsx'
import { openDialog } from '../dialogs/current.ts'
import { machineOf } from '../host/origins.ts'
import { LinkNotice } from '../machines/LinkNotice.tsx'
import { useMachine } from '../state/machines.ts'

/** What stands in the way of the open session's work. */
export function Banners({ projectId, workspaceId }: { projectId: string; workspaceId: string }): ReactNode {
  const problem = useSettings((state) => state.problem)
  const project = useProject(projectId)
  const machine = useMachine(machineOf(projectId))
  const { value, reload } = useLoad(projectId, () => api.projects.settings({ projectId }), [
    'project.changed',
    'worktree.ready',
    // A turn, a merge or a revert may have changed what the files name.
    'operations.changed',
  ])
  useEffect(() => onOutsideChanges(reload), [reload])
  const review = (
    <Button small onClick={() => openDialog({ type: 'settings', page: 'project', projectId })}>
      Review
    </Button>
  )
  return (
    <div className="banners">
      {machine && <LinkNotice machine={machine} />}
      {problem && <Notice tone="danger">{problem}</Notice>}
      {project && <MissingFolder project={project} />}
      {value?.problem && <Notice tone="danger">{value.problem}</Notice>}
      {project && Boolean(value?.waiting.length) && (
        <Notice action={review}>
          {project.trusted
            ? 'A command, an MCP server or an outside file of this project waits for your trust.'
            : 'This project’s files name commands or outside files, which are used only once you trust it.'}
        </Notice>
      )}
      {value && <ProposedCommands projectId={projectId} known={value} />}
      <WorkspaceBanner workspaceId={workspaceId} />
    </div>
  )
}
