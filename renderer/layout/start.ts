import { compact } from 'es-toolkit'
import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'
import type { DesktopMessage } from '../../shared/desktop.ts'
import { thisMachine, type Machine } from '../../shared/machines.ts'
import { hasCode } from '../host/api.ts'
import { machineOf } from '../host/origins.ts'
import { machineName, machinesInReach, useMachines } from '../state/machines.ts'
import { obeyConnect } from '../actions/machines.ts'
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
  if (directory) return openDirectory(directory, thisMachine)
  await listed
  const { machineId = thisMachine, sessionId, branchId } = useLastPlace.getState()
  // That one opens once its machine has answered.
  if (machineId !== thisMachine) return
  const { sessions } = useProjects.getState()
  const session = sessions.find(({ id }) => id === sessionId) ?? sessions.find(({ archived }) => !archived)
  if (session) await openSession(session.id, branchId)
}

async function refreshSession(machineId: string): Promise<void> {
  const { session, branchId } = useSession.getState()
  if (session && machineOf(session.id) === machineId) await openSession(session.id, branchId ?? undefined)
}

async function readEverything(): Promise<void> {
  const listed = loadProjects(thisMachine)
  const opened = useConnection.getState().ready ? refreshSession(thisMachine) : openFirstSession(listed)
  await Promise.all([listed, readSettingsFile(thisMachine), loadInbox(thisMachine), opened.catch(reportError)])
  useConnection.setState({ ready: true, problem: null })
  // These open the keychain and try a sandbox, which would hold up the first frame.
  requestIdleCallback(() => attempt(Promise.all([loadSettings(thisMachine), checkSandbox()])), {
    timeout: firstFrameMs,
  })
}

async function readMachine(machineId: string): Promise<void> {
  await Promise.all([loadProjects(machineId), loadSettings(machineId), loadInbox(machineId), refreshSession(machineId)])
  const { sessionId, branchId } = useLastPlace.getState()
  const wasOpen = useProjects.getState().sessions.find(({ id }) => id === sessionId && machineOf(id) === machineId)
  if (wasOpen && !useSession.getState().session) await openSession(wasOpen.id, branchId)
}

const followed = new Set<string>()

function showMachines(machines: Machine[]): void {
  useMachines.setState(machines, true)
  for (const { id } of machines.filter((machine) => !followed.has(machine.id))) {
    followed.add(id)
    // The sidebar says how a connection stands.
    const onFailure = (error: unknown): unknown =>
      hasCode(error, 'HostLeavingError') || hasCode(error, 'HostError') || reportError(error)
    void followEvents(id, onFailure, () => machineName(id) !== undefined).then(() => followed.delete(id))
  }
}

function fail(error: unknown): void {
  useConnection.setState({ problem: messageOf(error) })
}

function hasEnded({ kind, status }: Commit): boolean {
  return kind === 'turn' && status !== 'running'
}

async function obey(message: DesktopMessage): Promise<void> {
  if (message.type === 'command') await runCommand(message.command)
  else if (message.type === 'open-directory') await openDirectory(message.directory, thisMachine)
  else if (message.type === 'connect') await obeyConnect(message.request)
  else if (message.type === 'machines') showMachines(message.machines)
  else if (message.type === 'preview-refused') offerBrowser(message)
  else await openSession(message.sessionId, message.branchId)
}

/** Connects the stores to the host, and the commands to the keyboard and the native menus. */
export function start(): void {
  onEvent((event, machineId) => {
    if (event.type === 'connected' && machineId === thisMachine) readEverything().catch(fail)
    else if (event.type === 'connected') attempt(readMachine(machineId))
    // An agent may switch git's branch too.
    if (event.type === 'commit.changed' && hasEnded(event.properties.commit)) attempt(refreshWorktrees(machineId))
    if (event.type === 'problem') reportError(compact([machineName(machineId), event.properties.message]).join(': '))
  })
  void followEvents(thisMachine, fail)
  attempt(window.desktop.machines().then(showMachines))
  window.desktop.onMessage((message) => attempt(obey(message)))
  window.addEventListener('focus', suspectOutsideChanges)
  onOutsideChanges(() =>
    attempt(Promise.all([...machinesInReach().map(refreshWorktrees), readSettingsFile(), checkSandbox()])),
  )
  useSession.subscribe(({ session }) => {
    document.title = session ? `${session.title} – Pleach` : 'Pleach'
  })
  listenForShortcuts()
  ignoreSecondClicks()
}
