import { ArrowDownToLine, ArrowUpFromLine, GitMerge, GitPullRequest, type LucideIcon } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { api } from '../host/api.ts'
import { useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { plural } from '../ui/format.ts'
import { useKeptText } from '../ui/use-kept-text.ts'
import { BranchName } from './BranchName.tsx'
import type { CallOptions, Report, ShipProps, ShipStep, StepName } from './steps.ts'

function Step({
  icon: Icon,
  title,
  detail,
  children,
}: {
  icon: LucideIcon
  title: string
  detail: string
  children: ReactNode
}): ReactNode {
  return (
    <li className="row">
      <Icon className="muted" />
      <div className="grow">
        <div className="truncate">{title}</div>
        <div className="muted small">{detail}</div>
      </div>
      {children}
    </li>
  )
}

function PullRequestForm({
  workspaceId,
  status: { shown },
  steps,
  onOpened,
}: ShipProps & { onOpened: () => void }): ReactNode {
  const [typedTitle, setTitle] = useKeptText(`pull request title ${workspaceId}`)
  const [typedBody, setBody] = useKeptText(`pull request body ${workspaceId}`)
  const title = typedTitle ?? useSession.getState().session?.title ?? ''
  const body = typedBody ?? ''
  async function open(options: CallOptions): Promise<Report> {
    const { url, existed } = await api.ship.openPullRequest({ workspaceId, shown, title, body }, options)
    if (existed) return { text: `Pushed. This branch already has a pull request: ${url}`, tone: 'neutral', url }
    setTitle(null)
    setBody(null)
    onOpened()
    return { text: `Opened ${url}`, url }
  }
  return (
    <li className="stack">
      <input
        className="input"
        autoFocus
        aria-label="Pull request title"
        placeholder="Title"
        value={title}
        onChange={(event) => setTitle(event.target.value)}
      />
      <textarea
        className="input"
        rows={3}
        aria-label="Pull request description"
        placeholder="Description"
        value={body}
        onChange={(event) => setBody(event.target.value)}
      />
      <div className="row">
        <span className="grow" />
        <Button
          variant="primary"
          busy={steps.running === 'pull'}
          disabled={steps.busy || !title.trim()}
          onClick={() => steps.run('pull', open)}
        >
          Open pull request
        </Button>
      </div>
    </li>
  )
}

/** What can follow a commit: update, land, push and open a pull request. */
export function BranchSteps(props: ShipProps): ReactNode {
  const { workspaceId, status, steps } = props
  const { branch, base, ahead, behind, shown, pushes, remote, unpushed, canOpenPullRequest } = status
  const [drafting, setDrafting] = useState(false)
  const hasBase = base !== null && base !== branch

  async function update(): Promise<Report> {
    const { text } = await api.ship.update({ workspaceId, shown })
    const { merging } = await api.ship.status({ workspaceId })
    return merging ? { text, tone: 'warning' } : { text }
  }

  function button(name: StepName, label: string, possible: boolean, step: ShipStep): ReactNode {
    return (
      <Button
        busy={steps.running === name}
        disabled={!possible || status.merging || steps.busy}
        onClick={() => steps.run(name, step)}
      >
        {label}
      </Button>
    )
  }

  return (
    <ul className="ship-steps">
      {hasBase && (
        <>
          <BranchName {...props} />
          <Step
            icon={ArrowDownToLine}
            title={`Bring in ${base}`}
            detail={behind > 0 ? `${plural(behind, 'commit')} behind` : 'Up to date'}
          >
            {button('update', 'Update', behind > 0, update)}
          </Step>
          <Step
            icon={GitMerge}
            title={`Land on ${base}`}
            detail={ahead > 0 ? `${plural(ahead, 'commit')} ahead` : 'No commits to land'}
          >
            {button('squash', 'Squash', ahead > 0, (options) =>
              api.ship.land({ workspaceId, shown, method: 'squash' }, options),
            )}
            {button('merge', 'Merge', ahead > 0, (options) =>
              api.ship.land({ workspaceId, shown, method: 'merge' }, options),
            )}
          </Step>
        </>
      )}
      <Step
        icon={ArrowUpFromLine}
        title={remote ? `Push ${pushes ?? 'a branch'} to ${remote}` : 'Push'}
        detail={
          remote === null
            ? 'This repository has no remote'
            : unpushed > 0
              ? `${plural(unpushed, 'commit')} to push`
              : 'No new commits'
        }
      >
        {button('push', 'Push', remote !== null && branch !== null, (options) =>
          api.ship.push({ workspaceId, shown }, options),
        )}
      </Step>
      {hasBase && (
        <Step
          icon={GitPullRequest}
          title="Open a pull request"
          detail={
            canOpenPullRequest ? 'Through the GitHub CLI' : remote ? 'Needs the GitHub CLI, gh' : 'Needs a remote'
          }
        >
          <Button disabled={!canOpenPullRequest} aria-expanded={drafting} onClick={() => setDrafting(!drafting)}>
            Write…
          </Button>
        </Step>
      )}
      {drafting && <PullRequestForm {...props} onOpened={() => setDrafting(false)} />}
    </ul>
  )
}
