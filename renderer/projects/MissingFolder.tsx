import type { ReactNode } from 'react'
import type { Project } from '../../shared/projects.ts'
import { Button } from '../ui/Button.tsx'
import { useAttempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { locateProject } from '../actions/projects.ts'
import { useIsMissing } from '../state/projects.ts'
import './missing.css'

/** Shown while a project's folder is not where it was. `brief` is for the sidebar. */
export function MissingFolder({ project, brief }: { project: Project; brief?: boolean }): ReactNode {
  const isMissing = useIsMissing(project.id)
  const [busy, start] = useAttempt()
  if (!isMissing) return null
  const locate = (
    <Button small busy={busy} onClick={() => start(() => locateProject(project))}>
      Locate…
    </Button>
  )
  return (
    <Notice tone="warning" action={locate}>
      {brief ? 'Folder not found' : `There is no folder ${project.directory}. If you moved it, show Pleach where.`}
    </Notice>
  )
}
