import { ArrowDown } from 'lucide-react'
import { useEffect, useEffectEvent, useRef, useState, type ReactNode, type UIEvent } from 'react'
import { Virtuoso, type VirtuosoHandle } from 'react-virtuoso'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { showLatest, useEndRequests, useRevealed } from '../actions/chat.ts'
import { ChatEntry } from './ChatEntry.tsx'
import type { PagedTranscript } from './use-transcript.ts'

interface CommitListProps {
  branchId: string
  transcript: PagedTranscript
  loadOlder: () => Promise<void>
}

/** Virtuoso keeps its place by an index that falls as older items go in front, and must stay positive. */
const firstIndex = 10_000_000
/** Within this many pixels of the end, the list follows what arrives. */
const endMargin = 24

const components = { Header: () => <div className="chat-margin" />, Footer: () => <div className="chat-margin" /> }

export function CommitList({ branchId, transcript, loadOlder }: CommitListProps): ReactNode {
  const { commits, prepended } = transcript
  const list = useRef<VirtuosoHandle>(null)
  const following = useRef(true)
  const lastScroll = useRef({ top: 0, height: 0 })
  const [awayFromEnd, setAwayFromEnd] = useState(false)
  const revealed = useRevealed((place) => (place?.branchId === branchId ? place.commitId : undefined))

  function follow(): void {
    if (following.current) list.current?.scrollTo({ top: Number.MAX_SAFE_INTEGER })
  }

  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent): void {
    const { top, height } = lastScroll.current
    if (scrollHeight - scrollTop - clientHeight < endMargin) following.current = true
    // When the height changes too, it is the list that moved and not the user.
    else if (scrollTop < top && scrollHeight === height) following.current = false
    lastScroll.current = { top: scrollTop, height: scrollHeight }
    setAwayFromEnd(!following.current)
  }

  useEffect(() => {
    return useEndRequests.subscribe(() => {
      following.current = true
      follow()
    })
  }, [])

  const markedIndex = commits.findIndex(({ id }) => id === revealed)
  const marked = commits[markedIndex]?.id
  const seekRevealed = useEffectEvent(() => {
    following.current = false
    if (markedIndex === -1) attempt(loadOlder())
  })
  useEffect(() => {
    if (revealed) seekRevealed()
  }, [revealed, prepended])

  return (
    <>
      <Virtuoso
        // A jump among items of unknown height is exact only as a list's first position.
        key={marked}
        ref={list}
        className="commit-list"
        role="log"
        aria-label="Messages"
        aria-live="off"
        data={commits}
        components={components}
        firstItemIndex={firstIndex - prepended}
        initialTopMostItemIndex={markedIndex === -1 ? { index: 'LAST', align: 'end' } : markedIndex}
        increaseViewportBy={600}
        computeItemKey={(_, commit) => commit.id}
        startReached={() => attempt(loadOlder())}
        totalListHeightChanged={() => requestAnimationFrame(follow)}
        atBottomStateChange={(atEnd) => {
          follow()
          setAwayFromEnd(!atEnd && !following.current)
        }}
        onScroll={onScroll}
        onWheel={({ deltaY, currentTarget }) => {
          if (deltaY < 0 && currentTarget.scrollTop > 0) following.current = false
        }}
        onClick={({ target }) => {
          // What the user unfolds stays where it was clicked.
          if (target instanceof Element && target.closest('.step-head')) following.current = false
        }}
        itemContent={(_, commit) => (
          <ChatEntry
            commit={commit}
            branchId={branchId}
            last={commit === commits.at(-1)}
            marked={commit.id === marked}
          />
        )}
      />
      {awayFromEnd && (
        <IconButton
          variant="default"
          className="to-latest"
          icon={ArrowDown}
          label="Go to the latest"
          onClick={showLatest}
        />
      )}
    </>
  )
}
