import { simulateStreamingMiddleware, wrapLanguageModel, type JSONValue, type LanguageModel } from 'ai'
import type { Effort } from '../../../shared/settings.ts'
import { parseModelId } from '../providers/catalog.ts'
import { fetchFor, nodesOwnAgent } from '../providers/network.ts'
import { reasoningOf } from '../providers/reasoning.ts'
import type { ModelAccess } from '../turn.ts'
import { Concessions } from './concessions.ts'

export type ProviderOptions = Record<string, Record<string, JSONValue>>

/** One turn's dealings with a model. */
export interface Client {
  /** Requests with one key share a prompt cache. */
  readonly cacheKey: string | null
  readonly concessions: Concessions
  /** Where a tool's image goes; by default in its result. */
  readonly toolImages?: 'after-results'
}

interface RequestOptions {
  readonly model: LanguageModel
  readonly providerOptions?: ProviderOptions
  readonly reasoning?: Effort
  readonly maxOutputTokens?: number
}

// Each is loaded on first use, to spare the time and memory of the others.
const anthropic = () => import('@ai-sdk/anthropic')
const openai = () => import('@ai-sdk/openai')
const google = () => import('@ai-sdk/google')
const compatible = () => import('@ai-sdk/openai-compatible')

let lastCompatible: { key: string; fetch: unknown; model: LanguageModel } | undefined

export async function preloadClient(modelId: string | null): Promise<void> {
  const loaders: Record<string, () => Promise<unknown>> = { anthropic, openai, google }
  await (loaders[modelId?.split('/')[0] ?? ''] ?? compatible)()
  nodesOwnAgent()
}

export async function clientFor(model: ModelAccess, cacheKey: string | null): Promise<Client> {
  // In Chat Completions a tool's result is text, and only a user's message can hold an image.
  const isChat = ['ollama', 'compatible'].includes(parseModelId(model.id).provider)
  return { cacheKey, concessions: new Concessions(model), ...(isChat && { toolImages: 'after-results' }) }
}

/** From version 5.1 on, every family of Claude ties its reasoning to the exact prompt before it. */
function bindsReasoning(name: string): boolean {
  const [, major = '0', minor = '0'] = /^claude-[a-z]+-(\d+)(?:-(\d)\b)?/.exec(name) ?? []
  return Number(`${major}.${minor}`) >= 5.1
}

/** The provider's own client, set to show the model's reasoning as far as the provider allows. */
export async function requestOptions(model: ModelAccess, { cacheKey, concessions }: Client): Promise<RequestOptions> {
  const { provider, name } = parseModelId(model.id)
  const { quirks, effort, thinks } = concessions
  const connection = { baseURL: model.baseUrl, apiKey: model.apiKey ?? undefined, fetch: await fetchFor(model) }
  const style = thinks ? (await reasoningOf(provider, name)).style : null
  const reasoning = effort ?? undefined
  switch (provider) {
    case 'anthropic': {
      const options: ProviderOptions[string] = effort ? { effort } : {}
      // A fork, a compaction or a new day changes what came before, which would otherwise fail the request.
      const binding = bindsReasoning(name) &&
        !quirks.has('no-binding') && { blockBinding: { prefixMismatchBehavior: 'drop_block' } }
      if (style === 'adaptive') options.thinking = { type: 'adaptive', display: 'summarized', ...binding }
      if (style === 'budget') options.thinking = { type: 'enabled', budgetTokens: 8000 }
      return {
        model: (await anthropic()).createAnthropic(connection)(name),
        providerOptions: { anthropic: options },
        maxOutputTokens: quirks.has('short-replies') ? 8000 : undefined,
      }
    }
    case 'openai': {
      const own = (await openai()).createOpenAI(connection).responses(name)
      const middleware = quirks.has('no-stream') ? simulateStreamingMiddleware() : []
      // With nothing stored at OpenAI, reasoning comes back encrypted, and any fork of the history can carry it.
      const options = {
        store: false,
        reasoningSummary: style && !quirks.has('no-summary') ? 'auto' : null,
        ...(cacheKey && !quirks.has('no-cache-key') && { promptCacheKey: cacheKey }),
      }
      return { model: wrapLanguageModel({ model: own, middleware }), reasoning, providerOptions: { openai: options } }
    }
    case 'google':
      return {
        model: (await google()).createGoogleGenerativeAI(connection)(name),
        reasoning,
        providerOptions: style ? { google: { thinkingConfig: { includeThoughts: true } } } : {},
      }
    default: {
      const server = { ...connection, name: provider, includeUsage: !quirks.has('no-usage') }
      const key = JSON.stringify([server, name])
      // Each new one builds and compiles its schemas again.
      if (lastCompatible?.key !== key || lastCompatible.fetch !== server.fetch)
        lastCompatible = { key, fetch: server.fetch, model: (await compatible()).createOpenAICompatible(server)(name) }
      return { model: lastCompatible.model, reasoning }
    }
  }
}
