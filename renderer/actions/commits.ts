import { Bot, GitFork, Rewind } from 'lucide-react'
import type { Branch, Node } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { openSession, selectBranch, useSession } from '../state/session.ts'
import type { MenuEntry } from '../ui/Menu.tsx'
import { focusComposer, openSpawn } from './chat.ts'
import { rewindTo } from './operations.ts'

async function forkFrom({ id, sessionId }: Node, parentId: string): Promise<void> {
  const { branchId } = await api.branches.fork({ commitId: id, branchId: parentId })
  await openSession(sessionId, branchId)
  focusComposer(branchId)
}

function rewindEntry({ id, status }: Node, branch: Branch, named: boolean): MenuEntry {
  return {
    label: named ? `Rewind ${branch.label} to here…` : 'Rewind to here…',
    icon: Rewind,
    disabled: status === 'running' || branch.headId === id,
    run: async () => (await rewindTo(id, branch.id)) && selectBranch(branch.id),
  }
}

/** The ways to go on from a commit of `branch`'s conversation. With `named`, a label says which branch changes. */
export function continueEntries(commit: Node, branch: Branch, named = false): MenuEntry[] {
  const { id: branchId, kind, parentBranchId, workspaceId } = branch
  const disabled = commit.status === 'running'
  // Turns that were set aside can return to the branch that they were taken from.
  const origin = kind === 'rewound' && useSession.getState().branches.find(({ id }) => id === parentBranchId)
  return [
    { label: 'Fork from here', icon: GitFork, disabled, run: () => forkFrom(commit, branchId) },
    { label: 'Spawn from here…', icon: Bot, disabled, run: () => openSpawn({ branchId, fromCommitId: commit.id }) },
    (!origin || workspaceId !== null) && rewindEntry(commit, branch, named),
    origin ? rewindEntry(commit, origin, true) : false,
  ]
}
