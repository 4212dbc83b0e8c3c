import { EyeOff, SquareSlash } from 'lucide-react'
import type { ReactNode } from 'react'
import { rebuildableReason } from '../../shared/rebuildable.ts'
import type { Commit } from '../../shared/sessions.ts'
import { plural } from '../ui/format.ts'
import { Notice } from '../ui/marks.tsx'
import { AttachedImage } from '../ui/AttachedImage.tsx'
import { Output } from '../ui/Output.tsx'
import './commit.css'
import { FileChips } from './FileChips.tsx'
import { OperationCard } from './OperationCard.tsx'
import { GitChanges, isOfGit } from '../ui/GitChanges.tsx'
import { PartView } from './PartView.tsx'
import { Step } from './Step.tsx'
import { Working } from './Working.tsx'

function Prompt({ commit: { prompt, images, agent } }: { commit: Commit }): ReactNode {
  if (!prompt && images.length === 0) return null
  return (
    <div
      className={agent === 'command' ? 'prompt mono' : 'prompt'}
      dir="auto"
      tabIndex={prompt.length > 500 ? 0 : undefined}
    >
      {images.length > 0 && (
        <div className="row wrap">
          {images.map((image, index) => (
            <AttachedImage key={index} image={image} index={index} />
          ))}
        </div>
      )}
      {prompt}
    </div>
  )
}

function Changes({ commit: { id, kind, files, git, uncovered: all } }: { commit: Commit }): ReactNode {
  // A real loss must stand out from a test run's caches.
  const losses = all.filter((entry) => !isOfGit(entry) && entry.reason !== rebuildableReason)
  const uncovered = [...losses, ...all.filter(({ reason }) => reason === rebuildableReason)]
  return (
    <>
      <FileChips files={files} scope={{ type: 'commit', id }} />
      <GitChanges lines={git} skipped={all} />
      {uncovered.length > 0 && (
        <Step
          icon={<EyeOff />}
          tone={losses.length > 0 ? 'warning' : undefined}
          label={
            kind === 'turn'
              ? `${plural(uncovered.length, 'path')} not covered by Revert`
              : `${uncovered.length} left alone`
          }
          detail={uncovered
            .slice(0, 5)
            .map(({ path }) => path)
            .join(', ')}
        >
          <pre className="output" tabIndex={0}>
            {uncovered.map(({ path, reason }) => `${path}: ${reason}`).join('\n')}
          </pre>
        </Step>
      )}
    </>
  )
}

interface CommitViewProps {
  commit: Commit
  /** On the branch from which it is seen. */
  reverted: boolean
  actions?: ReactNode
}

/** A commit's messages and files. `actions` goes below them. */
export function CommitView({ commit, reverted, actions }: CommitViewProps): ReactNode {
  const { kind, parts, status, error, agent } = commit
  const running = status === 'running'
  const failure = error && <Notice tone={status === 'failed' ? 'danger' : 'neutral'}>{error}</Notice>
  if (kind !== 'turn') {
    return (
      <OperationCard commit={commit} reverted={reverted} actions={actions}>
        {failure}
        <Changes commit={commit} />
      </OperationCard>
    )
  }
  return (
    <div className={reverted ? 'turn reverted' : 'turn'}>
      <Prompt commit={commit} />
      {commit.expansion && (
        <Step icon={<SquareSlash />} label="Expanded" detail={commit.prompt.trim().split(/\s/, 1)[0]}>
          <Output label="What the agent was given" text={commit.expansion} />
        </Step>
      )}
      {parts.map((part, index) => (
        <PartView
          key={index}
          part={part}
          streaming={running && index === parts.length - 1}
          bare={agent === 'command'}
        />
      ))}
      {running && <Working commit={commit} />}
      {failure}
      <Changes commit={commit} />
      {actions}
    </div>
  )
}
