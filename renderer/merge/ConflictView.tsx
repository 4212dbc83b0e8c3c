import { Pencil, RotateCcw } from 'lucide-react'
import { useRef, type ReactNode } from 'react'
import { flushSync } from 'react-dom'
import type { Conflict, FileSide, HunkChoice } from '../../shared/files.ts'
import { jsonDamage } from '../../shared/json-damage.ts'
import type { Progress } from '../../shared/review-drafts.ts'
import { api } from '../host/api.ts'
import { useContents } from '../review/contents.ts'
import { FileBody, FileTitle } from '../review/FileView.tsx'
import { SideBySide } from '../review/SideBySide.tsx'
import { Button } from '../ui/Button.tsx'
import { confirm } from '../ui/confirm.tsx'
import { attempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { Segmented } from '../ui/Segmented.tsx'
import { Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { HandEditor } from './HandEditor.tsx'
import { HunkChooser } from './HunkChooser.tsx'
import { LapsedEdit } from './LapsedEdit.tsx'
import { LockFileOffer, type Regenerate } from './LockFileOffer.tsx'
import { applyChoices, hasMarkers, splitRegions, type Region } from './regions.ts'
import { isHandEdit, isRewritten, type Decisions, type HandEdit } from './resolutions.ts'
import { named, type SideNames } from './side-names.ts'

interface ConflictProps {
  projectId: string
  conflict: Conflict
  names: SideNames | undefined
  decisions: Decisions
}

/** The file with its markers, in regions. None where the conflict is not in text, or the text is too large to show. */
async function readRegions(projectId: string, { marked: blob, spans = [] }: Conflict): Promise<Region[]> {
  const content = blob === null ? null : await api.review.content({ projectId, blob })
  return content?.type === 'text' ? splitRegions(content.text, spans) : []
}

function choicesOf(progress: Progress | undefined, { spans = [] }: Conflict): (HunkChoice | null)[] {
  return typeof progress === 'object' && 'hunks' in progress ? progress.hunks : spans.map(() => null)
}

function hunkProgress(path: string, regions: readonly Region[], hunks: (HunkChoice | null)[]): Progress {
  const sides = [applyChoices(regions, 'keep'), applyChoices(regions, 'take')]
  const problem = !hunks.includes(null) && jsonDamage(path, applyChoices(regions, hunks), sides)
  return problem ? { hunks, problem } : { hunks }
}

function handEdit(text: string, regions: readonly Region[]): HandEdit {
  return { text, hasMarkers: hasMarkers(text, regions) }
}

/** The side that was chosen whole, if one was. */
function chosenSide(progress: Progress | undefined, { sides }: Conflict): number | undefined {
  if (typeof progress === 'object') return 'side' in progress ? progress.side : undefined
  return progress === 'keep' ? 0 : progress === 'take' ? sides.length - 1 : undefined
}

/** Every side whole, or `only` one. */
function WholeSides({ projectId, conflict, names, decisions, only }: ConflictProps & { only?: number }): ReactNode {
  const chosen = chosenSide(decisions.of(conflict), conflict)
  const columns = named(conflict.sides, names).flatMap(({ label, files }, index) =>
    (only === undefined || only === index ? (files.length > 0 ? files : [null]) : []).map((side) => ({
      side,
      path: side?.path ?? conflict.path,
      label: side && conflict.kind === 'rename' ? `${label}: ${side.path}` : label,
      chosen: index === chosen,
    })),
  )
  return (
    <Loaded
      load={useContents(
        projectId,
        columns.map(({ side }) => side),
      )}
    >
      {(contents) => (
        <SideBySide sides={columns.map((column, index) => ({ ...column, content: contents[index] ?? null }))} />
      )}
    </Loaded>
  )
}

/** The file that one choice for all of it writes. Undefined for any other choice. */
function resultOf(progress: Progress | undefined, conflict: Conflict): FileSide | undefined {
  const { ours, theirs, marked, sides } = conflict
  const fileOf = (blob: string | null): FileSide =>
    blob === null ? null : { kind: 'file', blob, mode: (ours ?? theirs)?.mode ?? 0o644 }
  if (progress === 'markers') return fileOf(marked)
  if (typeof progress === 'object' && 'blob' in progress) return fileOf(progress.blob)
  const side = sides[chosenSide(progress, conflict) ?? -1]
  return side && (side.files[0] ?? null)
}

function Body({ regions, ...props }: ConflictProps & { regions: readonly Region[] }): ReactNode {
  const { projectId, conflict, names, decisions } = props
  const { path, ours } = conflict
  const progress = decisions.of(conflict)
  if (isHandEdit(progress)) {
    const edit = (text: string): void => decisions.set(conflict, handEdit(text, regions))
    return <HandEditor path={path} text={progress.text} original={applyChoices(regions, [])} onChange={edit} />
  }
  if (regions.length === 0 && !isRewritten(progress)) return <WholeSides {...props} />
  const after = resultOf(progress, conflict)
  if (progress === 'keep' && after?.blob === ours?.blob) return <WholeSides {...props} only={0} />
  if (after !== undefined) return <FileBody projectId={projectId} file={{ path, before: ours, after }} />
  return (
    <HunkChooser
      path={path}
      regions={regions}
      names={names}
      choices={choicesOf(progress, conflict)}
      onChange={(hunks) => decisions.set(conflict, hunkProgress(path, regions, hunks))}
    />
  )
}

function explain(conflict: Conflict, progress: Progress | undefined, showsResult: boolean): string {
  if (progress === 'markers') return 'The file will be written with conflict markers, for you to finish in your editor.'
  if (isHandEdit(progress))
    return progress.hasMarkers ? 'Remove every conflict marker to finish this file.' : 'Resolved by hand.'
  if (typeof progress === 'object' && 'blob' in progress)
    return `Resolved by ${progress.tool ?? 'the agent'}. This is its change to the file as it is now.`
  if (!showsResult) return conflict.description
  if (progress !== 'keep') return 'This is how the file will change.'
  return 'Nothing comes from a side that conflicts, not even its other changes to this file. To get those, choose by hunk.'
}

function wholeChoices({ sides, marked }: Conflict): { value: string; label: string; progress: Progress }[] {
  const takes = sides
    .slice(1)
    .map(({ label }, index) =>
      sides.length === 2
        ? { label: 'Take', progress: 'take' as const }
        : { label: `Take ${label}`, progress: { side: index + 1 } },
    )
  const markers = marked === null ? [] : [{ label: 'Markers', progress: 'markers' as const }]
  const choices = [{ label: 'Keep', progress: 'keep' as const }, ...takes, ...markers]
  return choices.map((choice) => ({ ...choice, value: JSON.stringify(choice.progress) }))
}

export function ConflictView({ regenerate, ...props }: ConflictProps & { regenerate?: Regenerate }): ReactNode {
  const { projectId, conflict, decisions } = props
  const load = useLoad(conflict.marked ?? '', () => readRegions(projectId, conflict))
  const view = useRef<HTMLDivElement>(null)
  const regions = load.value ?? []
  const progress = decisions.of(conflict)
  const options = wholeChoices(conflict)
  const whole = isRewritten(progress) ? undefined : options.find(({ value }) => value === JSON.stringify(progress))
  const problem = typeof progress === 'object' && 'hunks' in progress && progress.problem

  /** False where the user would rather keep the file as it was rewritten. */
  async function replace(next: Progress | undefined): Promise<boolean> {
    const isUntouched = isHandEdit(progress) && progress.text === applyChoices(regions, [])
    const text = `What was written here for ${conflict.path} will be lost.`
    const question = { title: 'Discard this resolution?', text, action: 'Discard', danger: true }
    if (isRewritten(progress) && !isUntouched && !(await confirm(question))) return false
    decisions.set(conflict, next)
    return true
  }

  function editByHand(): void {
    flushSync(() => decisions.set(conflict, handEdit(applyChoices(regions, choicesOf(progress, conflict)), regions)))
    view.current?.querySelector('textarea')?.focus()
  }

  return (
    <div className="file-view" ref={view}>
      <div className="bar">
        <FileTitle path={conflict.path} />
        {isRewritten(progress) && (
          <Button small icon={RotateCcw} onClick={() => attempt(replace(undefined))}>
            Start over
          </Button>
        )}
        {whole && regions.length > 0 && (
          <Button small icon={RotateCcw} onClick={() => decisions.set(conflict, undefined)}>
            Choose by hunk
          </Button>
        )}
        {!whole && !isRewritten(progress) && regions.length > 0 && (
          <Button small icon={Pencil} onClick={editByHand}>
            Edit by hand
          </Button>
        )}
        <span className="muted small">Whole file</span>
        <div className="whole-file">
          <Segmented
            label="Whole file"
            value={whole?.value}
            options={options}
            onChange={(chosen) => attempt(replace(options.find(({ value }) => value === chosen)?.progress))}
          />
        </div>
      </div>
      <div className="conflict-notes stack">
        <Notice tone={problem ? 'danger' : 'neutral'}>
          {decisions.wasApplied(conflict) && 'Resolved as it was last time. '}
          {problem || explain(conflict, progress, whole !== undefined && regions.length > 0)}
        </Notice>
        {regenerate && conflict.regenerateWith && !isRewritten(progress) && (
          <LockFileOffer conflict={conflict} decisions={decisions} regenerate={regenerate} />
        )}
        {decisions.lapsedEdits(conflict).map((draft) => (
          <LapsedEdit key={draft.id} draft={draft} onUse={replace} />
        ))}
      </div>
      <Loaded load={load}>{(value) => <Body {...props} regions={value} />}</Loaded>
    </div>
  )
}
