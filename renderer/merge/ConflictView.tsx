import { Pencil, RotateCcw } from 'lucide-react'
import { useRef, type ReactNode } from 'react'
import { flushSync } from 'react-dom'
import type { Choice, Conflict } from '../../shared/files.ts'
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
import { HunkChooser, type SideNames } from './HunkChooser.tsx'
import { LapsedEdit } from './LapsedEdit.tsx'
import { applyChoices, hasMarkers, splitRegions, type Region, type RegionChoice } from './regions.ts'
import { isHandEdit, isRewritten, type Decisions, type HandEdit } from './resolutions.ts'

interface ConflictProps {
  projectId: string
  conflict: Conflict
  names: SideNames
  decisions: Decisions
}

/** The file with its markers, in regions. None where the conflict is not in text, or the text is too large to show. */
async function readRegions(projectId: string, { marked: blob, spans = [] }: Conflict): Promise<Region[]> {
  const content = blob === null ? null : await api.review.content({ projectId, blob })
  return content?.type === 'text' ? splitRegions(content.text, spans) : []
}

function choicesOf(progress: Progress | undefined, { spans = [] }: Conflict): (RegionChoice | null)[] {
  if (typeof progress === 'object' && 'hunks' in progress) return progress.hunks
  return spans.map(() => (progress === 'keep' || progress === 'take' ? progress : null))
}

function handEdit(text: string, regions: readonly Region[]): HandEdit {
  return { text, hasMarkers: hasMarkers(text, regions) }
}

function WholeSides({ projectId, conflict, names, decisions }: ConflictProps): ReactNode {
  const progress = decisions.of(conflict)
  return (
    <Loaded load={useContents(projectId, conflict.ours, conflict.theirs)}>
      {([ours, theirs]) => (
        <SideBySide
          path={conflict.path}
          sides={[
            { label: names.ours, side: conflict.ours, content: ours, chosen: progress === 'keep' },
            { label: names.theirs, side: conflict.theirs, content: theirs, chosen: progress === 'take' },
          ]}
        />
      )}
    </Loaded>
  )
}

function Body({ regions, ...props }: ConflictProps & { regions: readonly Region[] }): ReactNode {
  const { projectId, conflict, names, decisions } = props
  const { path, ours } = conflict
  const progress = decisions.of(conflict)
  if (typeof progress === 'object' && 'blob' in progress) {
    const { blob } = progress
    const after = blob === null ? null : { kind: 'file' as const, blob, mode: ours?.mode ?? 0o644 }
    return <FileBody projectId={projectId} file={{ path, before: ours, after }} />
  }
  if (isHandEdit(progress)) {
    const edit = (text: string): void => decisions.set(conflict, handEdit(text, regions))
    return <HandEditor path={path} text={progress.text} original={applyChoices(regions, [])} onChange={edit} />
  }
  if (regions.length === 0) return <WholeSides {...props} />
  return (
    <HunkChooser
      path={path}
      regions={regions}
      names={names}
      choices={choicesOf(progress, conflict)}
      onChange={(hunks) => decisions.set(conflict, { hunks })}
    />
  )
}

function explain(conflict: Conflict, progress: Progress | undefined): string {
  if (progress === 'markers') return 'The file will be written with conflict markers, for you to finish in your editor.'
  if (typeof progress !== 'object' || 'hunks' in progress) return conflict.description
  if ('blob' in progress) return 'Resolved by the agent. This is its change to the file as it is now.'
  return progress.hasMarkers ? 'Remove every conflict marker to finish this file.' : 'Resolved by hand.'
}

export function ConflictView(props: ConflictProps): ReactNode {
  const { projectId, conflict, decisions } = props
  const load = useLoad(conflict.marked ?? '', () => readRegions(projectId, conflict))
  const view = useRef<HTMLDivElement>(null)
  const regions = load.value ?? []
  const progress = decisions.of(conflict)
  const options: { value: Choice; label: string }[] = [
    { value: 'keep', label: 'Keep' },
    { value: 'take', label: 'Take' },
    ...(conflict.marked === null ? [] : [{ value: 'markers' as const, label: 'Markers' }]),
  ]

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
        {!isRewritten(progress) && regions.length > 0 && (
          <Button small icon={Pencil} onClick={editByHand}>
            Edit by hand
          </Button>
        )}
        <span className="muted small">Whole file</span>
        <Segmented
          label="Whole file"
          value={typeof progress === 'string' ? progress : undefined}
          options={options}
          onChange={(choice) => attempt(replace(choice))}
        />
      </div>
      <div className="conflict-notes stack">
        <Notice>{explain(conflict, progress)}</Notice>
        {decisions.lapsedEdits(conflict).map((draft) => (
          <LapsedEdit key={draft.id} draft={draft} onUse={replace} />
        ))}
      </div>
      <Loaded load={load}>{(value) => <Body {...props} regions={value} />}</Loaded>
    </div>
  )
}
