import { MessageSquare, MessagesSquare } from 'lucide-react'
import { useEffect, type ReactNode } from 'react'
import type { Branch, Commit } from '../../shared/sessions.ts'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { Composer } from '../composer/Composer.tsx'
import { useWorkspace } from '../state/projects.ts'
import { TourCard } from './TourCard.tsx'
import { isActive } from '../ui/branch-marks.tsx'
import { useSession } from '../state/session.ts'
import { useOtherAgents, useSettings } from '../state/settings.ts'
import { openDialog } from '../dialogs/current.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { stopBranch } from '../actions/chat.ts'
import { ApprovalCard } from './ApprovalCard.tsx'
import { BranchBar } from './BranchBar.tsx'
import './chat.css'
import { CommitList } from './CommitList.tsx'
import { useTranscript } from './use-transcript.ts'

function useEscapeToStop(branch: Branch): void {
  const { id } = branch
  const active = isActive(branch)
  useEffect(() => {
    if (!active) return undefined
    function onKeyDown({ key, defaultPrevented, isComposing, target }: KeyboardEvent): void {
      // An Esc that closed a menu or a dialog, or that the terminal or the graph took, stops nothing.
      const inChat = target === document.body || (target instanceof Element && target.closest('.chat'))
      if (key === 'Escape' && !defaultPrevented && !isComposing && inChat) attempt(stopBranch(id))
    }
    window.addEventListener('keydown', onKeyDown)
    return () => window.removeEventListener('keydown', onKeyDown)
  }, [id, active])
}

/** Said before the first turn of an agent that is not Pleach's own. */
function AgentNotice({ branch, commits }: { branch: Branch; commits: readonly Commit[] }): ReactNode {
  const agent = useSettings(({ agents, settings }) => agents.find(({ id }) => id === (branch.agent ?? settings?.agent)))
  if (!agent || agent.id === builtInAgent || commits.some((commit) => commit.agent === agent.id)) return null
  return (
    <Notice>Pleach can revert and merge what {agent.name} does, but the agent itself runs outside the sandbox.</Notice>
  )
}

function ContinueButton({ projectId }: { projectId: string }): ReactNode {
  const [first, second] = useOtherAgents()
  if (!first) return null
  return (
    <Button
      small
      variant="ghost"
      icon={MessagesSquare}
      onClick={() => openDialog({ type: 'conversations', projectId })}
    >
      Continue a conversation from {second ? 'another agent' : first.name}…
    </Button>
  )
}

export function Chat({ branch }: { branch: Branch }): ReactNode {
  const [transcript, loadOlder] = useTranscript(branch)
  const workspace = useWorkspace(branch.workspaceId)
  const hasSubAgents = useSession(({ branches }) => branches.some(({ parentBranchId }) => parentBranchId === branch.id))
  useEscapeToStop(branch)
  return (
    <section className="pane chat" aria-label="Chat">
      <BranchBar branch={branch} />
      <div className="pane">
        <Loaded load={transcript}>
          {(page) =>
            hasSubAgents || page.commits.some(({ kind }) => kind !== 'root') ? (
              <CommitList key={page.version} branchId={branch.id} transcript={page} loadOlder={loadOlder} />
            ) : (
              <Empty
                icon={MessageSquare}
                title={workspace ? `What should change in ${workspace.name}?` : 'No messages yet'}
                action={workspace && branch.kind === 'main' && <ContinueButton projectId={workspace.projectId} />}
              >
                Ask for a change, or start with ! to run a command. Every turn can be reverted.
              </Empty>
            )
          }
        </Loaded>
      </div>
      <div className="chat-column dock">
        {transcript.value && <TourCard branch={branch} commits={transcript.value.commits} />}
        {transcript.value && <AgentNotice branch={branch} commits={transcript.value.commits} />}
        {branch.status === 'failed' && branch.statusText && <Notice tone="danger">{branch.statusText}</Notice>}
        <ApprovalCard branch={branch} />
        <Composer branch={branch} steerable={transcript.value?.commits.at(-1)?.agent === builtInAgent} />
      </div>
    </section>
  )
}
