import { History } from 'lucide-react'
import { lazy, type ReactNode } from 'react'
import type { FileContent, FileDiff, FileSide } from '../../shared/files.ts'
import { openBlame } from '../dialogs/blame.ts'
import { IconButton } from '../ui/Button.tsx'
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx'
import { Badge, ChangeMark } from '../ui/marks.tsx'
import { Segmented } from '../ui/Segmented.tsx'
import { Loaded } from '../ui/states.tsx'
import { sideToBlame, type BlamedDiff } from './blame.ts'
import { formatMode, useContents } from './contents.ts'
import { useDiffStyle } from './diff-style.ts'
import { SideBySide } from './SideBySide.tsx'
import type { LineExtras } from './TextDiff.tsx'
import { unseenChange } from './unseen-change.ts'
import './review.css'

const TextDiff = lazy(() => import('./TextDiff.tsx'))

const styles = [
  { value: 'unified', label: 'Unified' },
  { value: 'split', label: 'Split' },
] as const

type FileProps = LineExtras & BlamedDiff

/** A missing file has no lines. Null for what has no lines to compare: a link, a folder, or bytes that are not text. */
function linesOf(side: FileSide, content: FileContent | null): string | null {
  if (!side) return ''
  return side.kind === 'file' && content?.type === 'text' ? content.text : null
}

export function FileBody({ projectId, file, ...extras }: FileProps): ReactNode {
  const { path, renamedFrom } = file
  return (
    <Loaded load={useContents(projectId, [file.before, file.after])}>
      {([before = null, after = null]) => {
        const [old, now] = [linesOf(file.before, before), linesOf(file.after, after)]
        const isText = old !== null && now !== null
        const isRewritten = file.before && file.after && file.before.blob !== file.after.blob
        const unseen = isText && isRewritten && unseenChange(old, now)
        return (
          <>
            {renamedFrom && (
              <p className="file-note">
                Renamed from <code>{renamedFrom}</code>
                {isRewritten ? '.' : ', with the same content.'}
              </p>
            )}
            {unseen && <p className="file-note">{unseen}</p>}
            {isText && old !== now ? (
              <ErrorBoundary key={path}>
                <TextDiff projectId={projectId} file={file} before={old} after={now} {...extras} />
              </ErrorBoundary>
            ) : (
              <SideBySide
                sides={[
                  { path: renamedFrom ?? path, label: 'Before', side: file.before, content: before },
                  { path, label: 'After', side: file.after, content: after },
                ]}
              />
            )}
          </>
        )
      }}
    </Loaded>
  )
}

/** Where the path does not fit, its folders give way before its name. */
export function FileTitle({ path }: { path: string }): ReactNode {
  const nameStart = path.lastIndexOf('/') + 1
  return (
    <h3 className="grow file-title" title={path}>
      <span className="truncate muted">{path.slice(0, nameStart)}</span>
      <span className="truncate">{path.slice(nameStart)}</span>
    </h3>
  )
}

/** One file's diff under a bar that names it. */
export function FileView({ actions, ...props }: FileProps & { file: FileDiff; actions?: ReactNode }): ReactNode {
  const { path, change, before, after, renamedFrom } = props.file
  const { style } = useDiffStyle()
  return (
    <div className="file-view">
      <div className="bar">
        <ChangeMark change={renamedFrom ? 'renamed' : change} />
        <FileTitle path={path} />
        {before && after && before.kind === after.kind && before.mode !== after.mode && (
          <Badge>
            mode {formatMode(before.mode)} → {formatMode(after.mode)}
          </Badge>
        )}
        {actions}
        {(after ?? before)?.kind === 'file' && (
          <IconButton
            small
            icon={History}
            label="Blame the whole file"
            onClick={() => openBlame(sideToBlame(props, after ? 'additions' : 'deletions'))}
          />
        )}
        <Segmented
          label="Diff style"
          value={style}
          options={styles}
          onChange={(chosen) => useDiffStyle.setState({ style: chosen })}
        />
      </div>
      <FileBody {...props} />
    </div>
  )
}
