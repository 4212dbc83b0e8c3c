import {
  Archive,
  Bot,
  Columns3,
  FileDiff,
  GitCompareArrows,
  GitFork,
  GitMerge,
  MessageSquare,
  Redo2,
  Rewind,
  Square,
  SquareCheck,
  Undo2,
} from 'lucide-react'
import type { Branch, Node } from '../../shared/sessions.ts'
import { focusComposer, forkFrom, openSpawn, revealCommit, stopBranch } from '../actions/chat.ts'
import { api } from '../host/api.ts'
import { useLayout } from '../state/layout.ts'
import { openBestOf, openMerge } from '../actions/merge.ts'
import { announce, restoreCommit, revertCommit, rewindTo } from '../actions/operations.ts'
import { openDiff } from '../dialogs/diff.ts'
import { isActive } from '../ui/branch-marks.tsx'
import type { MenuEntry } from '../ui/Menu.tsx'
import { togglePicked, useSelection, withPicked } from '../state/graph-selection.ts'

function compareFrom(commitId: string): void {
  useSelection.setState({ compareFrom: commitId })
  if (useLayout.getState().view === 'chat') useLayout.setState({ view: 'both' })
}

async function discard(branch: Branch): Promise<void> {
  const { operationId } = await api.branches.discard({ branchId: branch.id })
  announce(`Discarded ${branch.label}. Its work is saved, and it can still be merged.`, operationId)
}

function mergeEntry(branch: Branch): MenuEntry {
  return {
    label: 'Merge branch…',
    icon: GitMerge,
    hint: 'M',
    run: () => openMerge({ branches: withPicked(branch.id) }),
  }
}

export function commitMenu(node: Node, branch: Branch): MenuEntry[] {
  const { id, sessionId, branchId } = node
  // Turns that were set aside return to the branch that they were taken from.
  const rewoundId = (branch.kind === 'rewound' && branch.parentBranchId) || branchId
  const running = node.status === 'running'
  return [
    { label: 'Show in chat', icon: MessageSquare, run: () => revealCommit({ sessionId, branchId, commitId: id }) },
    { label: 'Show diff', icon: FileDiff, disabled: node.fileCount === 0, run: () => openDiff({ type: 'commit', id }) },
    { label: 'Compare with…', icon: GitCompareArrows, disabled: running, run: () => compareFrom(id) },
    'separator',
    { label: 'Fork from here', icon: GitFork, disabled: running, run: () => forkFrom(id) },
    { label: 'Spawn from here…', icon: Bot, disabled: running, run: () => openSpawn({ branchId, fromCommitId: id }) },
    mergeEntry(branch),
    'separator',
    {
      label: 'Rewind to here…',
      icon: Rewind,
      disabled: running || (branch.kind !== 'rewound' && branch.headId === id),
      run: () => rewindTo(id, rewoundId),
    },
    {
      label: node.reverted ? 'Redo' : 'Revert',
      icon: node.reverted ? Redo2 : Undo2,
      disabled: node.kind === 'root' || node.kind === 'compaction',
      run: async () => (node.reverted ? restoreCommit : revertCommit)(await api.commits.get({ id })),
    },
  ]
}

export function branchMenu(branch: Branch): MenuEntry[] {
  const { id: branchId, groupId } = branch
  const discardable = branch.kind !== 'main' && branch.workspaceId !== null && !isActive(branch)
  return [
    { label: 'Open chat', icon: MessageSquare, run: () => focusComposer(branchId) },
    { label: 'Review changes', icon: FileDiff, run: () => openDiff({ type: 'branch', branchId }) },
    groupId !== null && { label: 'Compare attempts', icon: Columns3, run: () => openBestOf(groupId) },
    'separator',
    mergeEntry(branch),
    { label: 'Merge into this branch…', icon: GitMerge, run: () => openMerge({ into: branchId }) },
    { label: 'Select or deselect', icon: SquareCheck, hint: 'Space', run: () => togglePicked(branchId) },
    'separator',
    { label: 'Spawn a sub-agent…', icon: Bot, run: () => openSpawn({ branchId }) },
    isActive(branch) && { label: 'Stop', icon: Square, run: () => stopBranch(branchId) },
    discardable && { label: 'Discard', icon: Archive, danger: true, run: () => discard(branch) },
  ]
}
