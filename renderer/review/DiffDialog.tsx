import { GitMerge, Send } from 'lucide-react'
import { useEffect, type ReactNode } from 'react'
import type { DiffScope } from '../../shared/contract/commits.ts'
import type { Branch, Commit } from '../../shared/sessions.ts'
import { focusComposer } from '../actions/chat.ts'
import { api } from '../host/api.ts'
import { onOutsideChanges } from '../host/outside-changes.ts'
import { openMerge } from '../actions/merge.ts'
import { useHolder } from '../state/holders.ts'
import { currentBranch, useSession } from '../state/session.ts'
import { closeShip } from '../dialogs/ship.ts'
import { Button } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { useAttempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { closeDiff, type DiffRequest } from '../dialogs/diff.ts'
import { asMessage, isWritten, useComments } from './comments.ts'
import { readDiff } from './contents.ts'
import { DiffFiles } from './DiffFiles.tsx'
import { dropDrafts, loadDrafts } from './drafts.ts'
import { ReviewedFile } from './ReviewedFile.tsx'

function titleOf(scope: DiffScope, commit: Commit | null, branch: Branch | undefined): string {
  if (scope.type === 'commit') return commit ? `Changes in “${commit.title}”` : 'Changes'
  if (scope.type === 'branch') return branch ? `Changes on ${branch.label}` : 'Changes'
  return scope.type === 'compare' ? 'Changes between two commits' : 'Uncommitted changes'
}

/** The branch whose agent has the files on show. Ship can show a folder in which the open session has none. */
function useReviewedBranch(scope: DiffScope, commit: Commit | null): Branch | undefined {
  const holder = useHolder(commit)
  return useSession((state) => {
    if (scope.type === 'uncommitted') {
      return [currentBranch(state), ...state.branches].find((branch) => branch?.workspaceId === scope.workspaceId)
    }
    return scope.type === 'branch' ? state.branches.find(({ id }) => id === scope.branchId) : holder
  })
}

function Footer({ branch, offersMerge }: { branch: Branch; offersMerge: boolean }): ReactNode {
  const comments = useComments(branch.id, isWritten)
  const [sending, start] = useAttempt()

  async function send(): Promise<void> {
    await api.turns.send({ branchId: branch.id, prompt: await asMessage(comments) })
    dropDrafts(comments.map(({ id }) => id))
    closeDiff()
    closeShip()
    focusComposer(branch.id)
  }

  function merge(): void {
    closeDiff()
    openMerge({ branches: [branch.id] })
  }

  return (
    <>
      <span className="grow truncate muted small">
        Click a line’s number to comment, or press <kbd>→</kbd> for the lines and <kbd>Enter</kbd> on one.
      </span>
      {offersMerge && (
        <Button icon={GitMerge} onClick={merge}>
          Merge…
        </Button>
      )}
      <Button variant="primary" icon={Send} busy={sending} disabled={comments.length === 0} onClick={() => start(send)}>
        {comments.length > 0 ? `Send ${plural(comments.length, 'comment')}` : 'Send comments'}
      </Button>
    </>
  )
}

export default function DiffDialog({ scope, path }: DiffRequest): ReactNode {
  const commitId = scope.type === 'commit' ? scope.id : scope.type === 'compare' ? scope.toId : null
  const load = useLoad(
    JSON.stringify(scope),
    () => Promise.all([readDiff(scope), commitId ? api.commits.get({ id: commitId }) : null, loadDrafts()]),
    ['operations.changed'],
  )
  const commit = load.value?.[1] ?? null
  const branch = useReviewedBranch(scope, commit)
  const isInForce = scope.type === 'commit' && commit && !branch?.revertedIds.includes(commit.id)
  const revertable = branch && (isInForce || scope.type === 'branch') ? { branchId: branch.id, commit } : null
  const { reload } = load
  useEffect(() => onOutsideChanges(reload), [reload])

  return (
    <Dialog
      title={titleOf(scope, commit, branch)}
      size="full"
      flush
      onClose={closeDiff}
      footer={branch && <Footer branch={branch} offersMerge={scope.type === 'branch' && branch.kind !== 'main'} />}
    >
      <Loaded load={load}>
        {([{ projectId, files }]) => (
          <DiffFiles files={files} firstPath={path} branch={branch}>
            {(file) => (
              <ReviewedFile
                key={file.path}
                projectId={projectId}
                branchId={branch?.id}
                at={commitId ? { commitId } : { branchId: branch?.id }}
                file={file}
                revertable={revertable}
              />
            )}
          </DiffFiles>
        )}
      </Loaded>
    </Dialog>
  )
}
