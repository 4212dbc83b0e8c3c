import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'
import type { DesktopMessage } from '../../shared/desktop.ts'
import type { Commit } from '../../shared/sessions.ts'
import { followEvents, onEvent } from '../host/events.ts'
import { onOutsideChanges, suspectOutsideChanges } from '../host/outside-changes.ts'
import { loadInbox } from '../state/inbox.ts'
import { offerBrowser } from '../actions/preview.ts'
import { openDirectory, refreshWorktrees } from '../actions/projects.ts'
import { loadProjects, useProjects } from '../state/projects.ts'
import { openSession, useLastPlace, useSession } from '../state/session.ts'
import { checkSandbox } from '../state/sandbox.ts'
import { loadSettings, readSettingsFile } from '../state/settings.ts'
import { ignoreSecondClicks } from '../ui/double-clicks.ts'
import { attempt, reportError } from '../ui/errors.ts'
import { runCommand } from '../actions/commands.ts'
import { listenForShortcuts } from './shortcuts.ts'

export const useConnection = create<{ ready: boolean; problem: string | null }>(() => ({ ready: false, problem: null }))

const firstFrameMs = 300

async function openFirstSession(listed: Promise<void>): Promise<void> {
  const directory = await window.desktop.takeStartDirectory()
  if (directory) return openDirectory(directory)
  await listed
  const { sessionId, branchId } = useLastPlace.getState()
  const { sessions } = useProjects.getState()
  const session = sessions.find(({ id }) => id === sessionId) ?? sessions.find(({ archived }) => !archived)
  if (session) await openSession(session.id, branchId)
}

async function refreshSession(): Promise<void> {
  const { session, branchId } = useSession.getState()
  if (session) await openSession(session.id, branchId ?? undefined)
}

async function readEverything(): Promise<void> {
  const listed = loadProjects()
  const opened = useConnection.getState().ready ? refreshSession() : openFirstSession(listed)
  await Promise.all([listed, readSettingsFile(), loadInbox(), opened.catch(reportError)])
  useConnection.setState({ ready: true, problem: null })
  // These open the keychain and try a sandbox, which would hold up the first frame.
  requestIdleCallback(() => attempt(Promise.all([loadSettings(), checkSandbox()])), { timeout: firstFrameMs })
}

function fail(error: unknown): void {
  useConnection.setState({ problem: messageOf(error) })
}

function hasEnded({ kind, status }: Commit): boolean {
  return kind === 'turn' && status !== 'running'
}

async function obey(message: DesktopMessage): Promise<void> {
  if (message.type === 'command') await runCommand(message.command)
  else if (message.type === 'open-directory') await openDirectory(message.directory)
  else if (message.type === 'preview-refused') offerBrowser(message)
  else await openSession(message.sessionId, message.branchId)
}

/** Connects the stores to the host, and the commands to the keyboard and the native menus. */
export function start(): void {
  onEvent((event) => {
    if (event.type === 'connected') readEverything().catch(fail)
    // An agent may switch git's branch too.
    if (event.type === 'commit.changed' && hasEnded(event.properties.commit)) attempt(refreshWorktrees())
    if (event.type === 'problem') reportError(event.properties.message)
  })
  void followEvents(fail)
  window.desktop.onMessage((message) => attempt(obey(message)))
  window.addEventListener('focus', suspectOutsideChanges)
  onOutsideChanges(() => attempt(Promise.all([refreshWorktrees(), readSettingsFile(), checkSandbox()])))
  useSession.subscribe(({ session }) => {
    document.title = session ? `${session.title} – Pleach` : 'Pleach'
  })
  listenForShortcuts()
  ignoreSecondClicks()
}
