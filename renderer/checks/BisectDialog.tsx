import { FileDiff, MessageSquare, Undo2 } from 'lucide-react'
import { useEffect, useState, type ReactNode } from 'react'
import type { Bisection } from '../../shared/checks.ts'
import type { Commit } from '../../shared/sessions.ts'
import { revealCommit } from '../actions/chat.ts'
import { revertCommit } from '../actions/operations.ts'
import { closeDialog } from '../dialogs/current.ts'
import { openDiff } from '../dialogs/diff.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { attemptAfterClosing } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Output } from '../ui/Output.tsx'
import { Failure, Loading } from '../ui/states.tsx'
import './checks.css'

type Search = { step: string } | { error: unknown } | { found: Bisection; commit: Commit | null }

const mostFiles = 12

/** The search ends with the dialog. What it has checked by then stays checked. */
function useSearch(branchId: string): Search {
  const [search, setSearch] = useState<Search>({ step: 'Checking the present files' })
  useEffect(() => {
    const closed = new AbortController()
    const { signal } = closed
    const stopListening = onEvent(({ type, properties }) => {
      if (type === 'bisect.progress' && properties.branchId === branchId) setSearch({ step: properties.text })
    })
    async function find(): Promise<Search> {
      const found = await api.checks.bisect({ branchId }, { signal }).finally(stopListening)
      return { found, commit: found.id === null ? null : await api.commits.get({ id: found.id }) }
    }
    find().then(setSearch, (error: unknown) => signal.aborted || setSearch({ error }))
    return () => closed.abort()
  }, [branchId])
  return search
}

function Finding({ found, commit }: { found: Bisection; commit: Commit | null }): ReactNode {
  const { text, files, output, status } = found
  return (
    <div className="check-page">
      <p role="status">{text}</p>
      {commit?.prompt && (
        <blockquote className="culprit" aria-label="Its prompt" tabIndex={0}>
          {commit.prompt}
        </blockquote>
      )}
      {files.length > 0 && (
        <p className="muted small">
          Changed: <code>{files.slice(0, mostFiles).join(', ')}</code>
          {files.length > mostFiles && ` and ${plural(files.length - mostFiles, 'other')}`}
        </p>
      )}
      {status !== 'passes' && <Output label="The first failure" text={output} />}
    </div>
  )
}

function Offers({ commit, branchId }: { commit: Commit; branchId: string }): ReactNode {
  const { id, sessionId, kind } = commit
  // Another session's turn is taken back on its own branch.
  const ownerId = useSession(({ session }) => (session?.id === sessionId ? branchId : commit.branchId))
  const leaveFor = (work: () => unknown) => (): void => {
    closeDialog()
    attemptAfterClosing(work)
  }
  return (
    <>
      <Button
        icon={MessageSquare}
        onClick={leaveFor(() => revealCommit({ sessionId, branchId: commit.branchId, commitId: id }))}
      >
        Show in chat
      </Button>
      <Button icon={FileDiff} onClick={() => openDiff({ type: 'commit', id })}>
        Show diff
      </Button>
      <span className="grow muted small check-aside">Later turns stay.</span>
      <Button variant="primary" icon={Undo2} onClick={leaveFor(() => revertCommit(commit, ownerId))}>
        Revert this {kind}
      </Button>
    </>
  )
}

export default function BisectDialog({ branchId }: { branchId: string }): ReactNode {
  const search = useSearch(branchId)
  const footer =
    'commit' in search && search.commit ? (
      <Offers commit={search.commit} branchId={branchId} />
    ) : (
      <Button onClick={closeDialog}>{'step' in search ? 'Stop' : 'Done'}</Button>
    )
  return (
    <Dialog title="Which turn broke this?" size="large" footer={footer} onClose={closeDialog}>
      {'step' in search && <Loading label={`${search.step}…`} />}
      {'error' in search && <Failure error={search.error} />}
      {'found' in search && <Finding {...search} />}
    </Dialog>
  )
}
