import { Columns2, X } from 'lucide-react'
import { useEffect, type ReactNode } from 'react'
import { togglePreview, useCompared } from '../actions/preview.ts'
import { useProjects } from '../state/projects.ts'
import { IconButton } from '../ui/Button.tsx'
import { recoverFocus } from '../ui/focus.ts'
import { Menu } from '../ui/Menu.tsx'
import { Preview } from './Preview.tsx'
import './preview.css'

function compareWith(workspaceId: string | null): void {
  useCompared.setState(workspaceId, true)
}

/** The page of the branch on show, and beside it that of one other workspace. */
export function PreviewPane({ workspaceId }: { workspaceId: string }): ReactNode {
  const { workspaces, owners } = useProjects()
  const comparedId = useCompared()
  useEffect(() => recoverFocus, [])
  const own = workspaces.find(({ id }) => id === workspaceId)
  if (!own) return null
  const compared = workspaces.find(({ id }) => id === comparedId && id !== workspaceId)
  const others = workspaces
    .filter(({ id, projectId, status }) => projectId === own.projectId && id !== own.id && status === 'ready')
    .map(({ id, name }) => ({
      label: owners.find((owner) => owner.workspaceId === id)?.label ?? name,
      checked: id === comparedId,
      run: () => compareWith(id),
    }))
  const actions = (
    <>
      {others.length > 0 && (
        <Menu items={others} align="end">
          <IconButton small icon={Columns2} label="Show another branch beside it" />
        </Menu>
      )}
      <IconButton small icon={X} label="Hide the preview" onClick={togglePreview} />
    </>
  )
  const close = <IconButton small icon={X} label="Close this side" onClick={() => compareWith(null)} />
  return (
    <div className="previews">
      <Preview key={own.id} workspace={own} actions={actions} />
      {compared && <Preview key={compared.id} workspace={compared} actions={close} />}
    </div>
  )
}
