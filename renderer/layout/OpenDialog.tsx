import { lazy, Suspense, type ReactNode } from 'react'
import { BestOfDialog } from '../composer/BestOfDialog.tsx'
import { SpawnDialog } from '../composer/SpawnDialog.tsx'
import { FileDialog } from '../find/FileDialog.tsx'
import { Palette } from '../find/Palette.tsx'
import { SearchDialog } from '../find/SearchDialog.tsx'
import { ShortcutsDialog } from '../find/ShortcutsDialog.tsx'
import { InboxDialog } from '../inbox/InboxDialog.tsx'
import { RenameDialog } from '../sessions/RenameDialog.tsx'
import { LogDialog } from '../worktrees/LogDialog.tsx'
import { NewWorktreeDialog } from '../worktrees/NewWorktreeDialog.tsx'
import { RemoveOrResetDialog } from '../worktrees/RemoveOrResetDialog.tsx'
import { useDialog } from '../dialogs/current.ts'

const BisectDialog = lazy(() => import('../checks/BisectDialog.tsx'))
const CheckDialog = lazy(() => import('../checks/CheckDialog.tsx'))
const ConversationsDialog = lazy(() => import('../find/ConversationsDialog.tsx'))
const ConnectDialog = lazy(() => import('../machines/ConnectDialog.tsx'))
const FolderDialog = lazy(() => import('../find/FolderDialog.tsx'))
const SettingsDialog = lazy(() => import('../settings/SettingsDialog.tsx'))

export function OpenDialog(): ReactNode {
  const dialog = useDialog()
  switch (dialog?.type) {
    case 'palette':
      return <Palette />
    case 'search':
      return <SearchDialog />
    case 'pick-file':
      return <FileDialog branchId={dialog.branchId} workspaceId={dialog.workspaceId} />
    case 'inbox':
      return <InboxDialog />
    case 'shortcuts':
      return <ShortcutsDialog />
    case 'settings':
      return (
        <Suspense>
          <SettingsDialog page={dialog.page} projectId={dialog.projectId} />
        </Suspense>
      )
    case 'connect':
      return (
        <Suspense>
          <ConnectDialog
            key={JSON.stringify(dialog)}
            request={dialog.request}
            offer={dialog.offer}
            problem={dialog.problem}
          />
        </Suspense>
      )
    case 'pick-folder':
      return (
        <Suspense>
          <FolderDialog key={dialog.machineId} machineId={dialog.machineId} pick={dialog.pick} />
        </Suspense>
      )
    case 'spawn':
      return <SpawnDialog branchId={dialog.branchId} fromCommitId={dialog.fromCommitId} />
    case 'best-of':
      return <BestOfDialog branchId={dialog.branchId} />
    case 'check':
      return (
        <Suspense>
          <CheckDialog branchId={dialog.branchId} commitId={dialog.commitId} />
        </Suspense>
      )
    case 'bisect':
      return (
        <Suspense>
          <BisectDialog branchId={dialog.branchId} />
        </Suspense>
      )
    case 'conversations':
      return (
        <Suspense>
          <ConversationsDialog projectId={dialog.projectId} />
        </Suspense>
      )
    case 'rename-session':
      return <RenameDialog sessionId={dialog.sessionId} title={dialog.title} />
    case 'new-worktree':
      return <NewWorktreeDialog projectId={dialog.projectId} />
    case 'worktree-log':
      return <LogDialog workspaceId={dialog.workspaceId} />
    case 'remove-worktree':
      return <RemoveOrResetDialog action="remove" workspace={dialog.workspace} />
    case 'reset-worktree':
      return <RemoveOrResetDialog action="reset" workspace={dialog.workspace} />
    default:
      return null
  }
}
