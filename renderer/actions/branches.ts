import { Archive, ArchiveRestore } from 'lucide-react'
import type { Branch } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { useLayout } from '../state/layout.ts'
import { selectBranch } from '../state/session.ts'
import { isActive } from '../ui/branch-marks.tsx'
import type { MenuEntry } from '../ui/Menu.tsx'
import { focusComposer } from './chat.ts'
import { announce } from './operations.ts'

/** Goes to a branch in whichever view is on show. */
export function showBranch(branchId: string): void {
  if (useLayout.getState().view === 'graph') selectBranch(branchId)
  else focusComposer(branchId)
}

async function discardBranch({ id, label }: Branch): Promise<void> {
  const { operationId } = await api.branches.discard({ branchId: id })
  announce(`Discarded ${label}. Its work is saved, and it can still be merged.`, operationId)
}

export async function restoreBranch({ id, label }: Branch): Promise<void> {
  const { operationId } = await api.branches.restore({ branchId: id })
  announce(`Restored ${label}.`, operationId)
}

export function discardOrRestoreEntry(branch: Branch): MenuEntry {
  const { kind, status, workspaceId } = branch
  if (status === 'discarded') return { label: 'Restore', icon: ArchiveRestore, run: () => restoreBranch(branch) }
  const gone = workspaceId === null && (status === 'merged' || kind === 'rewound')
  if (kind === 'main' || gone) return false
  return { label: 'Discard', icon: Archive, danger: true, disabled: isActive(branch), run: () => discardBranch(branch) }
}
