import { create } from 'zustand'
import type { ConnectRequest } from '../../shared/machines.ts'
import type { Workspace } from '../../shared/projects.ts'
import { useSession } from '../state/session.ts'

export type SettingsPage =
  | 'general'
  | 'providers'
  | 'models'
  | 'agents'
  | 'project'
  | 'setup'
  | 'mcp'
  | 'limits'
  | 'storage'

/** A commit's files, or without one a branch's present files. */
export interface CheckTarget {
  readonly branchId: string
  readonly commitId?: string
}

type DialogRequest =
  | { type: 'palette' | 'search' | 'inbox' | 'shortcuts' }
  | { type: 'settings'; page: SettingsPage; projectId?: string }
  | { type: 'connect'; request?: ConnectRequest; offer?: string; problem?: string }
  | { type: 'pick-folder'; machineId: string; pick: (directory: string) => Promise<void> }
  | { type: 'spawn'; branchId: string; fromCommitId?: string }
  | { type: 'pick-file'; branchId: string; workspaceId: string }
  | { type: 'best-of' | 'bisect'; branchId: string }
  | ({ type: 'check' } & CheckTarget)
  | { type: 'rename-session'; sessionId: string; title: string }
  | { type: 'new-worktree' | 'conversations'; projectId: string }
  | { type: 'worktree-log'; workspaceId: string }
  | { type: 'remove-worktree' | 'reset-worktree'; workspace: Workspace }

export const useDialog = create<DialogRequest | null>(() => null)

export function openDialog(dialog: DialogRequest): void {
  useDialog.setState(dialog, true)
}

export function closeDialog(): void {
  useDialog.setState(null, true)
}

// A dialog about a branch leaves with that branch's session. Its task stays as the draft.
useSession.subscribe(({ session }, before) => {
  const dialog = useDialog.getState()
  if (session?.id !== before.session?.id && dialog && 'branchId' in dialog) closeDialog()
})
