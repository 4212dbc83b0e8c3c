import type { WindowCommand } from '../../shared/desktop.ts'
import type { Session } from '../../shared/sessions.ts'
import { focusComposer, openSpawn } from './chat.ts'
import { openMerge } from './merge.ts'
import { redoOperation, undoOperation } from './operations.ts'
import { togglePreview } from './preview.ts'
import { pickFolder } from './projects.ts'
import { openDiff } from '../dialogs/diff.ts'
import { exportSession, newScratchSession, newSessionIn } from './sessions.ts'
import { currentWorkspaceId, useSession } from '../state/session.ts'
import { openShip } from '../dialogs/ship.ts'
import { openDialog } from '../dialogs/current.ts'
import { openFind } from '../state/graph-selection.ts'
import { togglePane, useLayout } from '../state/layout.ts'

interface Place {
  session: Session
  branchId: string
  workspaceId: string
}

type Command = { anywhere: () => unknown } | { inSession: (place: Place) => unknown }

function newSession(inWorktree?: boolean): Promise<void> {
  const { session } = useSession.getState()
  return session ? newSessionIn(session.projectId, inWorktree) : pickFolder()
}

function findInGraph(): void {
  if (useLayout.getState().view === 'chat') useLayout.setState({ view: 'both' })
  openFind()
}

const commands: Record<WindowCommand, Command> = {
  'open-folder': { anywhere: pickFolder },
  connect: { anywhere: () => openDialog({ type: 'connect' }) },
  'new-session': { anywhere: () => newSession() },
  'new-worktree-session': { inSession: () => newSession(true) },
  'new-scratch-session': { anywhere: newScratchSession },
  'continue-conversation': {
    inSession: ({ session }) => openDialog({ type: 'conversations', projectId: session.projectId }),
  },
  'export-markdown': { inSession: ({ session }) => exportSession(session.id, 'markdown') },
  'export-json': { inSession: ({ session }) => exportSession(session.id, 'json') },
  settings: { anywhere: () => openDialog({ type: 'settings', page: 'general' }) },
  palette: { anywhere: () => openDialog({ type: 'palette' }) },
  search: { anywhere: () => openDialog({ type: 'search' }) },
  'find-in-graph': { inSession: findInGraph },
  inbox: { anywhere: () => openDialog({ type: 'inbox' }) },
  'show-chat': { inSession: () => useLayout.setState({ view: 'chat' }) },
  'show-graph': { inSession: () => useLayout.setState({ view: 'graph' }) },
  'show-both': { inSession: () => useLayout.setState({ view: 'both' }) },
  'toggle-sidebar': { anywhere: () => togglePane('sidebar') },
  'toggle-details': { inSession: () => togglePane('details') },
  'toggle-terminal': { inSession: () => togglePane('terminal') },
  'toggle-preview': { inSession: togglePreview },
  'focus-composer': { inSession: ({ branchId }) => focusComposer(branchId) },
  spawn: { inSession: ({ branchId }) => openSpawn({ branchId }) },
  merge: { inSession: () => openMerge({}) },
  review: { inSession: ({ branchId }) => openDiff({ type: 'branch', branchId }) },
  blame: { inSession: ({ branchId, workspaceId }) => openDialog({ type: 'pick-file', branchId, workspaceId }) },
  ship: { inSession: ({ workspaceId }) => openShip(workspaceId) },
  undo: { inSession: ({ branchId }) => undoOperation({ branchId }) },
  redo: { inSession: ({ branchId }) => redoOperation({ branchId }) },
  shortcuts: { anywhere: () => openDialog({ type: 'shortcuts' }) },
}

export function isAvailable(name: WindowCommand): boolean {
  return 'anywhere' in commands[name] || useSession.getState().session !== null
}

export async function runCommand(name: WindowCommand): Promise<void> {
  const command = commands[name]
  const state = useSession.getState()
  const { session, branchId } = state
  const workspaceId = currentWorkspaceId(state)
  if ('anywhere' in command) await command.anywhere()
  else if (session && branchId && workspaceId) await command.inSession({ session, branchId, workspaceId })
  else throw new Error('That command needs a session. Open a folder or a session first.')
}
