import { History } from 'lucide-react'
import type { ReactNode } from 'react'
import { useStore, type StoreApi } from 'zustand'
import type { Blame } from '../../shared/contract/commits.ts'
import { messageOf } from '../../shared/errors.ts'
import { api } from '../host/api.ts'
import { Age } from '../ui/Age.tsx'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { useLoad, type Load } from '../ui/use-load.ts'
import { goToTurn, sideToBlame, turnOfLine, type BlamedDiff } from './blame.ts'
import type { LinePlace } from './diff-rows.ts'

/** Kept outside React, so that the pointer's moves draw the bar again and not the diff. */
export type Pointed = StoreApi<{ hovered?: LinePlace; chosen?: LinePlace }>

function useSide(diff: BlamedDiff, side: LinePlace['side'], isWanted: boolean): Load<Blame | null> {
  const input = sideToBlame(diff, side)
  const read = async (): Promise<Blame | null> => (isWanted && input.blob ? api.review.blameFile(input) : null)
  return useLoad(JSON.stringify([input, isWanted]), read, ['operations.changed'])
}

/** The bar under a diff, which names the turn and the prompt of the line under the pointer or the cursor. */
export function LineAuthor({ diff, pointed }: { diff: BlamedDiff; pointed: Pointed }): ReactNode {
  const place = useStore(pointed, ({ hovered, chosen }) => hovered ?? chosen)
  // Stepping through a list of files asks nothing. The first pointing reads both sides whole.
  const isWanted = useStore(pointed, ({ hovered, chosen }) => Boolean(hovered ?? chosen))
  const sides = { additions: useSide(diff, 'additions', isWanted), deletions: useSide(diff, 'deletions', isWanted) }

  function describe({ side, lineNumber }: LinePlace): ReactNode {
    const { value, error } = sides[side]
    const turn = value && turnOfLine(value, lineNumber)
    const unknown =
      error === undefined ? value && 'No turn: it was there before, or was typed by hand.' : messageOf(error)
    return (
      <>
        <span className="muted">Line {lineNumber}</span>
        <span className={turn ? 'grow truncate' : 'grow truncate muted'} title={turn?.prompt}>
          {turn ? turn.prompt : unknown}
        </span>
        {turn && (
          <>
            <span className="muted truncate">{turn.branch}</span>
            <Age className="muted" time={turn.createdAt} />
            <Button small variant="ghost" onClick={() => attempt(goToTurn(turn))}>
              Go to turn
            </Button>
          </>
        )}
      </>
    )
  }
  return (
    <div className="line-author row small" role="group" aria-label="Why this line is here">
      <History className="muted" />
      {place ? (
        describe(place)
      ) : (
        <span className="muted truncate">Point at a line, or click it, for the turn that wrote it.</span>
      )}
    </div>
  )
}
