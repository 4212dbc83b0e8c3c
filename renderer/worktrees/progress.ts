import { toast } from 'sonner'
import type { WorktreeProgress } from '../../shared/projects.ts'
import { api } from '../host/api.ts'

/** How each kind of work on a worktree is named: while it runs, and as a thing to cancel. */
export const workWords: Record<WorktreeProgress['action'], { doing: string; noun: string }> = {
  create: { doing: 'Creating', noun: 'creation' },
  setup: { doing: 'Setting up', noun: 'set-up' },
  reset: { doing: 'Resetting', noun: 'reset' },
  remove: { doing: 'Removing', noun: 'removal' },
  restore: { doing: 'Restoring', noun: 'undo' },
  write: { doing: 'Writing', noun: 'operation' },
}

export async function cancelWork({ workspaceId, action }: WorktreeProgress): Promise<void> {
  const { noun } = workWords[action]
  if (!(await api.worktrees.cancel({ workspaceId }))) toast(`It is too late to cancel the ${noun}.`)
  // After the others, the worktree's row shows that something has changed.
  else if (action === 'remove' || action === 'reset') toast(`Cancelled the ${noun}. Its files are as they were.`)
}
