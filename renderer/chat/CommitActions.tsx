import { Ellipsis, Pencil, Pin, PinOff, Redo2, RotateCw, ScanSearch, Undo2 } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Branch, Commit } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { restoreCommit, revertCommit, rewindTo, undoOperation } from '../actions/operations.ts'
import { selectCommit } from '../state/session.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { CopyButton } from '../ui/CopyButton.tsx'
import { attempt, useAttempt } from '../ui/errors.ts'
import { formatUsage } from '../ui/format.ts'
import { Badge } from '../ui/marks.tsx'
import { Menu, type MenuEntry } from '../ui/Menu.tsx'
import { focusComposer, sendMessage, setComposerText } from '../actions/chat.ts'
import { continueEntries } from '../actions/commits.ts'

interface CommitActionsProps {
  commit: Commit
  /** The branch whose chat this is, which may have inherited the commit. */
  branch: Branch
}

function TakeBack({ commit, branch }: CommitActionsProps): ReactNode {
  const [busy, start] = useAttempt()
  const { id, kind, expired, imported, files, git, status } = commit
  if (imported) return <Badge title="It was taken outside Pleach, so it cannot be reverted.">No backups</Badge>
  if (expired) return <Badge title="Clean-up dropped its backups, so it cannot be reverted.">Backups expired</Badge>
  const button = (label: string, icon: typeof Undo2, run: () => unknown): ReactNode => (
    <Button
      small
      variant="ghost"
      icon={icon}
      aria-disabled={busy}
      onClick={() => busy || start(() => Promise.try(run))}
    >
      {label}
    </Button>
  )
  if (branch.revertedIds.includes(id)) return button('Redo', Redo2, () => restoreCommit(commit, branch.id))
  // An inherited merge is an operation of another branch, which its Undo would change.
  if ((kind === 'merge' || kind === 'compaction') && commit.branchId === branch.id)
    return status === 'done' && button('Undo', Undo2, () => undoOperation({ id, branchId: branch.id }))
  const wrote = (kind === 'turn' || kind === 'merge') && files.length + git.length > 0
  return wrote && button('Revert', Undo2, () => revertCommit(commit, branch.id))
}

function commitMenu({ commit, branch }: CommitActionsProps): MenuEntry[] {
  const { id, kind, pinned, status } = commit
  return [
    { label: 'Inspect', icon: ScanSearch, run: () => selectCommit(id) },
    kind === 'turn' && {
      label: pinned ? 'Unpin' : 'Pin through compaction',
      icon: pinned ? PinOff : Pin,
      run: () => api.commits.pin({ id, pinned: !pinned }),
    },
    kind === 'turn' &&
      status === 'running' && { label: 'Stop and revert', icon: Undo2, run: () => revertCommit(commit, branch.id) },
    'separator',
    ...continueEntries(commit, branch),
  ]
}

export function CommitActions({ commit, branch }: CommitActionsProps): ReactNode {
  const { kind, status, pinned, prompt, images, text, model, usage, parentIds } = commit
  const branchId = branch.id
  const [parentId] = parentIds
  const ended = status !== 'running'

  /** Returns to just before the message. The turns from it on stay as a branch. */
  async function rewindThen(then: () => unknown): Promise<void> {
    if (!parentId || !(await rewindTo(parentId, branchId, { quiet: true }))) return
    focusComposer(branchId)
    await then()
  }
  const edit = (): Promise<void> => rewindThen(() => setComposerText(branchId, prompt, images))
  const retry = (): Promise<void> => rewindThen(() => sendMessage(branchId, { text: prompt, images }))

  return (
    <div className="commit-actions">
      {branch.revertedIds.includes(commit.id) && <Badge tone="warning">Reverted</Badge>}
      {status === 'interrupted' && <Badge tone="warning">Stopped</Badge>}
      {pinned && <Badge tone="accent">Pinned</Badge>}
      <TakeBack commit={commit} branch={branch} />
      <span className="commit-extras">
        {kind === 'turn' && ended && text && <CopyButton text={text} label="Copy reply" />}
        {kind === 'turn' && ended && (prompt || images.length > 0) && parentId && !commit.imported && (
          <>
            <IconButton small icon={Pencil} label="Edit message" onClick={() => attempt(edit())} />
            <IconButton small icon={RotateCw} label="Retry" onClick={() => attempt(retry())} />
          </>
        )}
        <Menu items={commitMenu({ commit, branch })}>
          <IconButton small icon={Ellipsis} label="More actions" />
        </Menu>
        {kind === 'turn' && (
          <span className="grow truncate commit-usage">{[model, formatUsage(usage)].filter(Boolean).join(' · ')}</span>
        )}
      </span>
    </div>
  )
}
