import { X } from 'lucide-react'
import type { ReactNode } from 'react'
import { api } from '../host/api.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { useLoad } from '../ui/use-load.ts'

/** Offers to install what a merge or a revert has put in a lock file. */
export function InstallNotice({ workspaceId, showLog }: { workspaceId: string; showLog: ReactNode }): ReactNode {
  const { value: offer, reload } = useLoad(workspaceId, () => api.worktrees.installOffer({ workspaceId }), [
    'operations.changed',
    'workspace.changed',
  ])
  if (!offer) return null
  const { lockFiles, command, failure } = offer
  const actions = (
    <>
      {failure && showLog}
      <Button small onClick={() => attempt(api.worktrees.install({ workspaceId, command }).finally(reload))}>
        Install
      </Button>
      <IconButton
        small
        icon={X}
        label="Do not install"
        onClick={() => attempt(api.worktrees.declineInstall({ workspaceId }).then(reload))}
      />
    </>
  )
  return (
    <Notice tone={failure ? 'danger' : 'neutral'} action={actions}>
      {failure ?? `${lockFiles.join(' and ')} changed since the last install.`} <code>{command}</code>
    </Notice>
  )
}
