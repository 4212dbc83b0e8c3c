import type { ReactNode } from 'react'
import { api } from '../host/api.ts'
import { MissingFolder } from '../projects/MissingFolder.tsx'
import { useProject } from '../state/projects.ts'
import { useSettings } from '../state/settings.ts'
import { Button } from '../ui/Button.tsx'
import { Notice } from '../ui/marks.tsx'
import { useLoad } from '../ui/use-load.ts'
import { WorkspaceBanner } from '../worktrees/WorkspaceBanner.tsx'
import { openDialog } from '../dialogs/current.ts'

/** What stands in the way of the open session's work. */
export function Banners({ projectId, workspaceId }: { projectId: string; workspaceId: string }): ReactNode {
  const problem = useSettings((state) => state.problem)
  const project = useProject(projectId)
  const { value } = useLoad(projectId, () => api.projects.settings({ projectId }), ['project.changed'])
  const review = (
    <Button small onClick={() => openDialog({ type: 'settings', page: 'project', projectId })}>
      Review
    </Button>
  )
  return (
    <div className="banners">
      {problem && <Notice tone="danger">{problem}</Notice>}
      {project && <MissingFolder project={project} />}
      {value?.problem && <Notice tone="danger">{value.problem}</Notice>}
      {project?.trusted === false && Boolean(value?.awaitingTrust.length) && (
        <Notice action={review}>This project’s files name commands that run only once you trust it.</Notice>
      )}
      <WorkspaceBanner workspaceId={workspaceId} />
    </div>
  )
}
