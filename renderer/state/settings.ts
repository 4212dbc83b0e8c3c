import { pick } from 'es-toolkit'
import { create } from 'zustand'
import { useShallow } from 'zustand/react/shallow'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { AgentInfo } from '../../shared/contract/agents.ts'
import type { ProviderStatus } from '../../shared/contract/models.ts'
import { thisMachine } from '../../shared/machines.ts'
import type { Settings } from '../../shared/settings.ts'
import { apiOf } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { useShownMachine } from '../host/origins.ts'
import { attempt } from '../ui/errors.ts'
import { applyTheme } from '../ui/theme.ts'

interface SettingsState {
  /** Null until the host has answered. */
  settings: Settings | null
  path: string
  problem: string | null
  providers: ProviderStatus[]
  agents: AgentInfo[]
  defaultModel: string | null
}

const unread: SettingsState = { settings: null, path: '', problem: null, providers: [], agents: [], defaultModel: null }

/** Those of the machine on show, but for the settings of the window. */
export const useSettings = create<SettingsState>(() => unread)

const ofWindow = ['theme', 'editor'] as const
const byMachine = new Map<string, SettingsState>()

function show(): void {
  const its = byMachine.get(useShownMachine.getState()) ?? unread
  const local = byMachine.get(thisMachine)?.settings
  const isOther = its.settings && local && its.settings !== local
  useSettings.setState(isOther ? { ...its, settings: { ...its.settings!, ...pick(local, ofWindow) } } : its)
}

function learn(machineId: string, news: Partial<SettingsState>): void {
  byMachine.set(machineId, { ...(byMachine.get(machineId) ?? unread), ...news })
  show()
}

async function loadProviders(machineId: string): Promise<void> {
  const { providers, defaultModel } = await apiOf(machineId).models.providers()
  learn(machineId, { providers, defaultModel })
}

export async function loadAgents(machineId = useShownMachine.getState()): Promise<AgentInfo[]> {
  const agents = await apiOf(machineId).agents.list()
  learn(machineId, { agents })
  return agents
}

/** Those that are installed. */
export function useOtherAgents(): AgentInfo[] {
  return useSettings(useShallow(({ agents }) => agents.filter(({ id, installed }) => installed && id !== builtInAgent)))
}

export async function readSettingsFile(machineId = useShownMachine.getState()): Promise<void> {
  const answer = await apiOf(machineId).settings.get()
  // Until the providers are known, the file's model is the best guess at the default.
  learn(
    machineId,
    byMachine.get(machineId)?.providers.length ? answer : { ...answer, defaultModel: answer.settings.model },
  )
  if (machineId === thisMachine) applyTheme(answer.settings.theme)
}

export async function loadSettings(machineId = useShownMachine.getState()): Promise<void> {
  await readSettingsFile(machineId)
  // The keychain and the login shell can be slow, so the window does not wait for them.
  attempt(Promise.all([loadProviders(machineId), loadAgents(machineId)]))
}

/** Without a value, the setting returns to its default. */
export async function saveSetting(path: string[], value?: unknown): Promise<void> {
  const machineId = ofWindow.some((name) => name === path[0]) ? thisMachine : useShownMachine.getState()
  await apiOf(machineId).settings.set({ path, value })
  await loadSettings(machineId)
}

useShownMachine.subscribe(show)
onEvent(({ type }, machineId) => type === 'settings.changed' && attempt(loadSettings(machineId)))
