import {
  Bot,
  Columns3,
  FileDiff,
  GitCompareArrows,
  GitMerge,
  MessageSquare,
  Redo2,
  SearchCode,
  Square,
  SquareCheck,
  Undo2,
} from 'lucide-react'
import type { Branch, Node } from '../../shared/sessions.ts'
import { focusComposer, openSpawn, revealCommit, stopBranch } from '../actions/chat.ts'
import { discardOrRestoreEntry } from '../actions/branches.ts'
import { checkEntry, openBisect } from '../actions/checks.ts'
import { continueEntries } from '../actions/commits.ts'
import { api } from '../host/api.ts'
import type { Holders } from '../state/holders.ts'
import { showChat, useLayout } from '../state/layout.ts'
import { useSession } from '../state/session.ts'
import { openBestOf, openMerge } from '../actions/merge.ts'
import { restoreCommit, revertCommit } from '../actions/operations.ts'
import { openDiff } from '../dialogs/diff.ts'
import { isActive } from '../ui/branch-marks.tsx'
import type { MenuEntry } from '../ui/Menu.tsx'
import { togglePicked, useSelection, withPicked } from '../state/graph-selection.ts'

function compareFrom(commitId: string): void {
  useSelection.setState({ compareFrom: commitId })
  if (useLayout.getState().view === 'chat') useLayout.setState({ view: 'both' })
}

function mergeEntry(branchId: string): MenuEntry {
  return {
    label: 'Merge branch…',
    icon: GitMerge,
    hint: 'M',
    run: () => openMerge({ branches: withPicked(branchId) }),
  }
}

async function showInChat({ id, sessionId }: Node, branchId: string): Promise<void> {
  showChat()
  await revealCommit({ sessionId, branchId, commitId: id })
}

export function commitMenu(node: Node, { conversation, files }: Holders): MenuEntry[] {
  const { id } = node
  // A label names the branch that it changes, unless that is both the card's and the one on show.
  const needsName = (branch: Branch): boolean =>
    branch.id !== node.branchId || branch.id !== useSession.getState().branchId
  const reverted = files.revertedIds.includes(id)
  return [
    { label: 'Show in chat', icon: MessageSquare, run: () => showInChat(node, conversation.id) },
    { label: 'Show diff', icon: FileDiff, disabled: node.fileCount === 0, run: () => openDiff({ type: 'commit', id }) },
    { label: 'Compare with…', icon: GitCompareArrows, disabled: node.status === 'running', run: () => compareFrom(id) },
    checkEntry({ branchId: files.id, commitId: id }, node.status === 'running' || node.imported === true),
    mergeEntry(node.branchId),
    'separator',
    ...continueEntries(node, conversation, needsName(conversation)),
    {
      label: `${reverted ? 'Redo' : 'Revert'}${needsName(files) ? ` on ${files.label}` : ''}`,
      icon: reverted ? Redo2 : Undo2,
      disabled: node.kind === 'root' || node.kind === 'compaction',
      run: async () => (reverted ? restoreCommit : revertCommit)(await api.commits.get({ id }), files.id),
    },
  ]
}

export function branchMenu(branch: Branch, failsCheck: boolean): MenuEntry[] {
  const { id: branchId, groupId } = branch
  return [
    { label: 'Open chat', icon: MessageSquare, run: () => focusComposer(branchId) },
    { label: 'Review changes', icon: FileDiff, run: () => openDiff({ type: 'branch', branchId }) },
    checkEntry({ branchId }, isActive(branch)),
    failsCheck && { label: 'Which turn broke this?', icon: SearchCode, run: () => openBisect(branchId) },
    groupId !== null && { label: 'Compare attempts', icon: Columns3, run: () => openBestOf(groupId) },
    'separator',
    mergeEntry(branchId),
    { label: 'Merge into this branch…', icon: GitMerge, run: () => openMerge({ into: branchId }) },
    { label: 'Select or deselect', icon: SquareCheck, hint: 'Space', run: () => togglePicked(branchId) },
    'separator',
    { label: 'Spawn a sub-agent…', icon: Bot, run: () => openSpawn({ branchId }) },
    isActive(branch) && { label: 'Stop', icon: Square, run: () => stopBranch(branchId) },
    !isActive(branch) && discardOrRestoreEntry(branch),
  ]
}
