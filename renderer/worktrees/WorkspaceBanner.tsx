import type { ReactNode } from 'react'
import { openDialog } from '../dialogs/current.ts'
import { useProgress, useProjects, useWorkspace } from '../state/projects.ts'
import { useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { Notice } from '../ui/marks.tsx'
import { InstallNotice } from './InstallNotice.tsx'
import { ProgressNotice } from './ProgressNotice.tsx'

/** What the open session's workspace is busy with, or what is wrong with it. */
export function WorkspaceBanner({ workspaceId }: { workspaceId: string }): ReactNode {
  const workspace = useWorkspace(workspaceId)
  const progress = useProgress(workspaceId)

  const isEmpty = useSession(({ branches }) => branches.every(({ headId }) => !headId))
  const projectId = useSession(({ session }) => session?.projectId)
  // A session can be on show a moment before its project's workspaces are.
  const isListed = useProjects(({ workspaces }) => workspaces.some((other) => other.projectId === projectId))
  if (!isListed) return null
  if (!workspace) {
    if (isEmpty)
      return <Notice tone="warning">This session’s worktree is gone. Start a session in another workspace.</Notice>
    return (
      <Notice>This session’s worktree is gone. Its next message brings it back, with the files that it had.</Notice>
    )
  }
  const { status, setup, message, runCommandFailed } = workspace
  const showLog = (
    <Button small onClick={() => openDialog({ type: 'worktree-log', workspaceId })}>
      Show log
    </Button>
  )
  if (progress)
    return (
      <ProgressNotice workspace={workspace} titled>
        {progress.action === 'setup' && showLog}
      </ProgressNotice>
    )
  const lines = message?.split('\n') ?? []
  // Warnings from its creation come before the outcome of its set-up.
  const cause = lines.find((line) => line.startsWith('Its set-up')) ?? lines[0]
  const uncopied = lines.find((line) => line.includes(' was not copied: '))
  return (
    <>
      {(status === 'failed' || setup === 'failed' || setup === 'stopped') && (
        <Notice tone={setup === 'stopped' ? 'warning' : 'danger'} action={showLog}>
          {cause ?? 'This worktree’s set-up did not end.'}
        </Notice>
      )}
      {status === 'ready' && <InstallNotice workspaceId={workspaceId} showLog={showLog} />}
      {uncopied && setup !== 'failed' && (
        <Notice tone="warning" action={showLog}>
          {uncopied}
        </Notice>
      )}
      {runCommandFailed && (
        <Notice tone="danger" action={showLog}>
          The run command has crashed.
        </Notice>
      )}
    </>
  )
}
