import { create } from 'zustand'
import { useShallow } from 'zustand/react/shallow'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { AgentInfo } from '../../shared/contract/agents.ts'
import type { ProviderStatus } from '../../shared/contract/models.ts'
import type { Settings } from '../../shared/settings.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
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

export const useSettings = create<SettingsState>(() => ({
  settings: null,
  path: '',
  problem: null,
  providers: [],
  agents: [],
  defaultModel: null,
}))

/** Those that are installed. */
export function useOtherAgents(): AgentInfo[] {
  return useSettings(useShallow(({ agents }) => agents.filter(({ id, installed }) => installed && id !== builtInAgent)))
}

async function loadProviders(): Promise<void> {
  const { providers, defaultModel } = await api.models.providers()
  useSettings.setState({ providers, defaultModel })
}

export async function loadAgents(): Promise<AgentInfo[]> {
  const agents = await api.agents.list()
  useSettings.setState({ agents })
  return agents
}

export async function readSettingsFile(): Promise<void> {
  const answer = await api.settings.get()
  // Until the providers are known, the file's model is the best guess at the default.
  useSettings.setState(({ providers }) =>
    providers.length > 0 ? answer : { ...answer, defaultModel: answer.settings.model },
  )
  applyTheme(answer.settings.theme)
}

export async function loadSettings(): Promise<void> {
  await readSettingsFile()
  // The keychain and the login shell can be slow, so the window does not wait for them.
  attempt(Promise.all([loadProviders(), loadAgents()]))
}

/** Without a value, the setting returns to its default. */
export async function saveSetting(path: string[], value?: unknown): Promise<void> {
  await api.settings.set({ path, value })
  await loadSettings()
}

onEvent(({ type }) => type === 'settings.changed' && attempt(loadSettings()))
