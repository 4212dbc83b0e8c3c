import { Effort, type Provider, type Settings } from '../../../shared/settings.ts'
import type { Connection } from './access.ts'
import { parseModelId } from './catalog.ts'
import { ollamaEfforts } from './ollama.ts'

/** How a model reasons. The providers' clients carry catalogues of that, and each is loaded on first use. */
export interface Reasoning {
  /** `adaptive` chooses how long to think, and `budget` needs a number of tokens. */
  readonly style: 'adaptive' | 'budget' | null
  readonly efforts: readonly string[]
}

const noReasoning: Reasoning = { style: null, efforts: [] }
/** A model that is newer than its catalogue gets what all of its recent kin have. */
const recent: Reasoning = { style: 'adaptive', efforts: ['low', 'medium', 'high'] }

export async function reasoningOf(provider: Provider, name: string): Promise<Reasoning> {
  const undated = name.replace(/-(\d{8}|\d{4}-\d\d-\d\d|latest)$/, '')
  if (provider === 'anthropic') {
    const { anthropicModelCapabilities: find } = await import('@ai-sdk/anthropic')
    const listed = (find(name) ?? find(undated))?.endpoints.messages.capabilities.reasoning
    if (!listed) return /^claude-[a-z]+-([5-9]|\d\d)\b/.test(name) ? recent : noReasoning
    return { style: listed.adaptive ? 'adaptive' : listed.budget ? 'budget' : null, efforts: listed.efforts ?? [] }
  }
  if (provider === 'openai') {
    const { openaiModelCapabilities: find } = await import('@ai-sdk/openai')
    const listed = (find(name) ?? find(undated))?.endpoints.responses?.capabilities.reasoning
    if (!listed) return /^(o\d|gpt-([5-9]|\d\d))(?!.*chat)/.test(name) ? recent : noReasoning
    return listed.support === true ? { style: 'adaptive', efforts: listed.efforts ?? [] } : noReasoning
  }
  if (provider !== 'google') return noReasoning
  const { googleModelCapabilities: find } = await import('@ai-sdk/google')
  const listed = find(name)?.endpoints.generateContent?.capabilities.reasoning
  if (!listed) return /^gemini-([3-9]|\d\d)/.test(name) ? recent : noReasoning
  return listed.efforts?.length ? { style: 'adaptive', efforts: listed.efforts } : noReasoning
}

/** From least to most. Only Ollama is asked, so the others need no `connection`. */
export async function effortsOf(id: string, settings: Settings, connection: Connection | null): Promise<Effort[]> {
  const { provider, name } = parseModelId(id)
  const offered =
    settings.models[id]?.efforts ??
    (provider === 'ollama' && connection
      ? await ollamaEfforts(connection, name)
      : (await reasoningOf(provider, name)).efforts)
  return Effort.options.filter((effort) => offered.includes(effort))
}
