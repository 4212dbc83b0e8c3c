import {
  CircleAlert,
  Code,
  Copy,
  Folder,
  FolderSearch,
  GitBranch,
  Globe,
  Play,
  Plus,
  RotateCcw,
  ScrollText,
  Square,
  Trash2,
  X,
} from 'lucide-react'
import type { ReactNode } from 'react'
import type { Workspace, WorktreeProgress } from '../../shared/projects.ts'
import { api } from '../host/api.ts'
import { isRemote, machineOf } from '../host/origins.ts'
import { openDialog } from '../dialogs/current.ts'
import { SideRow } from '../ui/SideRow.tsx'
import { showPreview } from '../actions/preview.ts'
import { copyPath, openDirectory } from '../actions/projects.ts'
import { useProgress } from '../state/projects.ts'
import { newSession } from '../actions/sessions.ts'
import { attempt } from '../ui/errors.ts'
import { Badge, type Tone } from '../ui/marks.tsx'
import type { MenuEntry } from '../ui/Menu.tsx'
import { Spinner } from '../ui/states.tsx'
import { useRunning } from '../state/servers.ts'
import { openSession, useSession } from '../state/session.ts'
import { useOwningBranch, useReadableName } from './owners.ts'
import { cancelWork, workWords } from './progress.ts'

export function hasFailed({ status, setup, runCommandFailed }: Workspace): boolean {
  return status === 'failed' || setup === 'failed' || runCommandFailed
}

/** Null for a workspace that is ready and quiet. */
function statusOf(
  { status, setup, runCommandActive, runCommandFailed, message }: Workspace,
  progress: WorktreeProgress | undefined,
  port: number | undefined,
): { text: string; tone: Tone } | null {
  if (progress) return { text: workWords[progress.action].doing.toLowerCase(), tone: 'neutral' }
  if (status === 'creating' || status === 'removing') return { text: status, tone: 'neutral' }
  if (status === 'failed' || setup === 'failed') return { text: 'failed', tone: 'danger' }
  if (runCommandFailed) return { text: 'crashed', tone: 'danger' }
  if (setup === 'stopped') return { text: 'not set up', tone: 'warning' }
  if (setup === 'untrusted') return { text: 'untrusted', tone: 'warning' }
  if (port || runCommandActive) return { text: port ? `:${port}` : 'running', tone: 'accent' }
  return message ? { text: 'warning', tone: 'warning' } : null
}

function workspaceMenu(workspace: Workspace, progress: WorktreeProgress | undefined): MenuEntry[] {
  const { id: workspaceId, directory, kind, status } = workspace
  const disabled = status !== 'ready'
  const isHere = !isRemote(workspace.projectId)
  const isWorktree = kind === 'worktree'
  const isBeingCleared = progress !== undefined && progress.action !== 'create' && progress.action !== 'setup'
  async function preview(): Promise<void> {
    if (useSession.getState().session?.projectId !== workspace.projectId)
      await openDirectory(directory, machineOf(workspace.projectId))
    showPreview(workspaceId)
  }
  return [
    progress !== undefined && {
      label: `Cancel ${workWords[progress.action].noun}`,
      icon: X,
      disabled: !progress.cancellable,
      run: () => cancelWork(progress),
    },
    progress !== undefined && 'separator',
    { label: 'New session', icon: Plus, disabled, run: () => newSession(workspaceId, false) },
    !isHere && { label: 'Copy path', icon: Copy, run: () => copyPath(directory) },
    isHere && { label: 'Open in editor', icon: Code, disabled, run: () => window.desktop.openInEditor(directory) },
    isHere && { label: 'Reveal', icon: FolderSearch, disabled, run: () => window.desktop.reveal(directory) },
    'separator',
    workspace.runCommandActive
      ? { label: 'Stop run command', icon: Square, run: () => api.worktrees.stopRun({ workspaceId }) }
      : { label: 'Start run command', icon: Play, disabled, run: () => api.worktrees.startRun({ workspaceId }) },
    { label: 'Show preview', icon: Globe, disabled, run: preview },
    { label: 'Show log', icon: ScrollText, run: () => openDialog({ type: 'worktree-log', workspaceId }) },
    isWorktree && 'separator',
    isWorktree && {
      label: 'Reset…',
      icon: RotateCcw,
      disabled: disabled || isBeingCleared,
      run: () => openDialog({ type: 'reset-worktree', workspace }),
    },
    isWorktree && {
      label: 'Remove…',
      icon: Trash2,
      danger: true,
      disabled: isBeingCleared,
      run: () => openDialog({ type: 'remove-worktree', workspace }),
    },
  ]
}

export function WorkspaceRow({ workspace }: { workspace: Workspace }): ReactNode {
  const { id: workspaceId, kind, branch, directory, message } = workspace
  const owner = useOwningBranch(workspaceId)
  const name = useReadableName(workspace)
  const progress = useProgress(workspaceId)
  const status = statusOf(workspace, progress, useRunning(workspaceId)?.servers[0]?.port)
  const sort = kind === 'local' && isRemote(workspace.projectId) ? 'checkout' : kind
  const place = owner?.kind ?? (branch ? `${sort} · ${branch}` : sort)
  const Icon = status?.tone === 'danger' ? CircleAlert : kind === 'local' ? Folder : GitBranch
  function open(): void {
    if (workspace.status !== 'ready') openDialog({ type: 'worktree-log', workspaceId })
    else
      attempt(owner ? openSession(owner.sessionId, owner.id) : openDirectory(directory, machineOf(workspace.projectId)))
  }
  return (
    <li>
      <SideRow
        name={`workspace ${name}`}
        menu={workspaceMenu({ ...workspace, name }, progress)}
        className="side-button workspace"
        title={message ?? directory}
        onClick={open}
      >
        {status?.tone === 'neutral' ? <Spinner /> : <Icon />}
        <span className="grow">
          <span className="row">
            <span className="grow truncate">{name}</span>
            {status && <Badge tone={status.tone}>{status.text}</Badge>}
          </span>
          <span className="side-detail truncate">{progress ? `${progress.text}…` : place}</span>
        </span>
      </SideRow>
    </li>
  )
}
