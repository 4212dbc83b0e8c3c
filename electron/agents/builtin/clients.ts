import type { JSONValue, LanguageModel } from 'ai'
import { parseModelId } from '../providers/catalog.ts'
import type { ModelAccess } from '../turn.ts'

export type ProviderOptions = Record<string, Record<string, JSONValue>>

export interface Client {
  readonly model: LanguageModel
  readonly providerOptions: ProviderOptions
  /** Where a tool's image goes; by default in its result. It becomes `nowhere` once the model has refused one. */
  toolImages?: 'after-results' | 'nowhere'
}

// Each is loaded on first use, to spare the time and memory of the others.
const anthropic = () => import('@ai-sdk/anthropic')
const openai = () => import('@ai-sdk/openai')
const google = () => import('@ai-sdk/google')
const compatible = () => import('@ai-sdk/openai-compatible')

export async function preloadClient(modelId: string | null): Promise<void> {
  const loaders: Record<string, () => Promise<unknown>> = { anthropic, openai, google }
  await (loaders[modelId?.split('/')[0] ?? ''] ?? compatible)()
}

/** Whether a Claude model ties its reasoning to the exact prompt before it: Fable from 5.1, Opus and Sonnet from 5.5. */
function bindsReasoning(name: string): boolean {
  const [, family, major = '0', minor = '0'] = /^claude-(fable|opus|sonnet)-(\d+)(?:-(\d)\b)?/.exec(name) ?? []
  return Number(`${major}.${minor}`) >= (family === 'fable' ? 5.1 : 5.5)
}

/** The provider's own client, set to show the model's reasoning. Requests with one `cacheKey` share a prompt cache. */
export async function clientFor({ id, baseUrl, apiKey }: ModelAccess, cacheKey: string | null): Promise<Client> {
  const { provider, name } = parseModelId(id)
  const connection = { baseURL: baseUrl, apiKey: apiKey ?? undefined }
  switch (provider) {
    case 'anthropic': {
      const { createAnthropic, anthropicModelCapabilities } = await anthropic()
      const reasoning = anthropicModelCapabilities(name)?.endpoints.messages.capabilities.reasoning
      const options: ProviderOptions[string] = {}
      // A fork, a compaction or a new day changes what came before, which would otherwise fail the request.
      const binding = bindsReasoning(name) && { blockBinding: { prefixMismatchBehavior: 'drop_block' } }
      if (reasoning?.adaptive === true) options.thinking = { type: 'adaptive', display: 'summarized', ...binding }
      else if (reasoning?.budget === true) options.thinking = { type: 'enabled', budgetTokens: 8000 }
      return { model: createAnthropic(connection)(name), providerOptions: { anthropic: options } }
    }
    case 'openai': {
      // With nothing stored at OpenAI, reasoning comes back encrypted, and any fork of the history can carry it.
      const options = { store: false, reasoningSummary: 'auto', ...(cacheKey && { promptCacheKey: cacheKey }) }
      return { model: (await openai()).createOpenAI(connection).responses(name), providerOptions: { openai: options } }
    }
    case 'google': {
      const thinks = /^gemini-(?!1\.|2\.0)/.test(name)
      return {
        model: (await google()).createGoogleGenerativeAI(connection)(name),
        providerOptions: thinks ? { google: { thinkingConfig: { includeThoughts: true } } } : {},
      }
    }
    default: {
      const server = (await compatible()).createOpenAICompatible({ ...connection, name: provider, includeUsage: true })
      // In Chat Completions a tool's result is text, and only a user's message can hold an image.
      return { model: server(name), providerOptions: {}, toolImages: 'after-results' }
    }
  }
}
