import { FileText } from 'lucide-react'
import { useMemo, useState, type ReactNode } from 'react'
import { Virtuoso } from 'react-virtuoso'
import type { Blame, BlamedTurn, BlameInput } from '../../shared/contract/commits.ts'
import { closeBlame } from '../dialogs/blame.ts'
import { api } from '../host/api.ts'
import { Age } from '../ui/Age.tsx'
import { Button } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { attempt } from '../ui/errors.ts'
import { Empty, Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { goToTurn } from './blame.ts'
import { Code } from './Code.tsx'
import { useColours } from './colours.ts'
import './review.css'

/** A minified file is one line. */
const longestLine = 2000
const longestColoured = 100_000

interface LinesProps {
  path: string
  blame: Blame
  chosen: BlamedTurn | undefined
  onChoose: (turn: BlamedTurn) => void
}

function Lines({ path, blame: { lines, turns }, chosen, onChoose }: LinesProps): ReactNode {
  const byId = useMemo(() => new Map<string | null, BlamedTurn>(turns.map((turn) => [turn.id, turn])), [turns])
  const whole = useMemo(() => lines.map(({ text }) => text).join('\n'), [lines])
  const colours = useColours(path, whole.slice(0, longestColoured))
  if (lines.length === 0) return <Empty icon={FileText} title="Empty file" />
  function draw(index: number, { line, id, text }: Blame['lines'][number]): ReactNode {
    const turn = byId.get(id)
    const starts = lines[index - 1]?.id !== id
    return (
      <div className="blame-line" data-starts={starts} data-chosen={turn !== undefined && id === chosen?.id}>
        {turn && starts ? (
          <button type="button" className="row" onClick={() => onChoose(turn)} onFocus={() => onChoose(turn)}>
            <span className="grow truncate">{turn.title}</span>
            <Age className="muted" time={turn.createdAt} />
          </button>
        ) : (
          <span className="muted">{starts && 'No turn'}</span>
        )}
        <code className="muted">{line}</code>
        <pre onClick={() => turn && onChoose(turn)}>
          <Code text={text.slice(0, longestLine)} colours={colours} />
        </pre>
      </div>
    )
  }
  return <Virtuoso className="blame-lines" aria-label={`Lines of ${path}`} data={lines} itemContent={draw} />
}

/** A whole file, with the turn that wrote each line. */
export default function BlameDialog({ file }: { file: BlameInput }): ReactNode {
  const load = useLoad(JSON.stringify(file), () => api.review.blameFile(file), ['operations.changed'])
  const [chosen, setChosen] = useState<BlamedTurn>()
  const footer = chosen ? (
    <>
      <blockquote className="grow blame-prompt" tabIndex={0}>
        {chosen.prompt}
      </blockquote>
      <span className="muted small">{chosen.branch}</span>
      <Button variant="primary" onClick={() => attempt(goToTurn(chosen))}>
        Go to turn
      </Button>
    </>
  ) : (
    <span className="grow muted small">Click a turn or one of its lines to read its prompt.</span>
  )
  return (
    <Dialog title={`Who wrote ${file.path}`} size="full" flush footer={footer} onClose={closeBlame}>
      <Loaded load={load}>
        {(blame) => <Lines path={file.path} blame={blame} chosen={chosen} onChoose={setChosen} />}
      </Loaded>
    </Dialog>
  )
}
