import { Archive, ArchiveRestore, FileJson, FileText, Pencil, Pin, PinOff, Trash2 } from 'lucide-react'
import { toast } from 'sonner'
import type { Conversation } from '../../shared/contract/conversations.ts'
import type { Session } from '../../shared/sessions.ts'
import { focusComposer } from './chat.ts'
import { api, localApi } from '../host/api.ts'
import { closeDialog, openDialog, useDialog } from '../dialogs/current.ts'
import { hasWriting } from '../state/drafts.ts'
import { homeWorkspace, useProjects } from '../state/projects.ts'
import { confirm } from '../ui/confirm.tsx'
import type { MenuEntry } from '../ui/Menu.tsx'
import { openSession, useSession } from '../state/session.ts'

/** The open session, if it has no message, name or pin. */
function unusedSession(): Session | null {
  const { session, branches } = useSession.getState()
  const isEmpty = branches.every(({ headId }) => headId === null)
  return isEmpty && session?.title === 'New session' && !session.pinned ? session : null
}

export async function newSession(workspaceId: string, inWorktree?: boolean): Promise<void> {
  const session = await api.sessions.create({ workspaceId, inWorktree })
  const unused = unusedSession()
  await openSession(session.id)
  focusComposer(session.mainBranchId)
  // Opening a folder starts a session in its checkout, which is only clutter to one who goes on in a worktree.
  const isLeftBehind = unused?.workspaceId === workspaceId && session.workspaceId !== workspaceId
  if (isLeftBehind && !(await hasWriting(unused.mainBranchId))) await api.sessions.delete({ sessionId: unused.id })
}

/** Without `inWorktree`, the project's settings decide. */
export async function newSessionIn(projectId: string, inWorktree?: boolean): Promise<void> {
  await newSession(homeWorkspace(projectId).id, inWorktree)
}

export async function continueConversation(projectId: string, { id, agent }: Conversation): Promise<void> {
  const dialog = useDialog.getState()
  const session = await api.conversations.continue({ projectId, agent, id })
  // Whoever closed the dialog has gone on to other work, and finds the session in the sidebar.
  if (useDialog.getState() !== dialog) return
  const unused = unusedSession()
  closeDialog()
  await openSession(session.id)
  focusComposer(session.mainBranchId)
  if (unused?.workspaceId === session.workspaceId && !(await hasWriting(unused.mainBranchId)))
    await api.sessions.delete({ sessionId: unused.id })
}

export async function newScratchSession(): Promise<void> {
  const { workspace, subfolder } = await localApi.projects.createScratch()
  const session = await api.sessions.create({ workspaceId: workspace.id, subfolder, inWorktree: false })
  await openSession(session.id)
  focusComposer(session.mainBranchId)
}

export async function exportSession(sessionId: string, format: 'markdown' | 'json'): Promise<void> {
  const { fileName, text } = await api.sessions.export({ sessionId, format })
  if (await window.desktop.saveFile(fileName, text)) toast('Exported the session.')
}

async function deleteSession({ id, title, projectId }: Session): Promise<void> {
  const agreed = await confirm({
    title: `Delete “${title}”?`,
    text: 'Its conversation is deleted for good, and its turns can no longer be reverted. Your files and worktrees stay.',
    action: 'Delete',
    danger: true,
  })
  if (!agreed) return
  const wasOpen = useSession.getState().session?.id === id
  await api.sessions.delete({ sessionId: id })
  const [next] = useProjects
    .getState()
    .sessions.filter((other) => other.projectId === projectId && other.id !== id && !other.archived)
    .toSorted((a, b) => b.updatedAt - a.updatedAt)
  if (wasOpen && next) await openSession(next.id)
}

export function sessionMenu(session: Session): MenuEntry[] {
  const { id: sessionId, title, pinned, archived } = session
  return [
    { label: 'Rename…', icon: Pencil, run: () => openDialog({ type: 'rename-session', sessionId, title }) },
    {
      label: pinned ? 'Unpin' : 'Pin',
      icon: pinned ? PinOff : Pin,
      run: () => api.sessions.update({ sessionId, pinned: !pinned }),
    },
    {
      label: archived ? 'Unarchive' : 'Archive',
      icon: archived ? ArchiveRestore : Archive,
      run: () => api.sessions.update({ sessionId, archived: !archived }),
    },
    'separator',
    { label: 'Export as Markdown…', icon: FileText, run: () => exportSession(sessionId, 'markdown') },
    { label: 'Export as JSON…', icon: FileJson, run: () => exportSession(sessionId, 'json') },
    'separator',
    { label: 'Delete…', icon: Trash2, danger: true, run: () => deleteSession(session) },
  ]
}
