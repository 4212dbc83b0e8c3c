import type { ModelPrice, PriceCalculation } from '@pydantic/genai-prices'
import { uniq } from 'es-toolkit'
import type { Provider, Settings } from '../../../shared/settings.ts'
import type { ModelAccess, Prices } from '../turn.ts'
import { parseModelId } from './catalog.ts'

/** For a model that the catalogue lacks: a larger window only means compacting early, and a smaller one is learnt. */
function usualWindow(provider: Provider, name: string): number {
  if (provider === 'openai') return /^gpt-[5-9]/.test(name) && !name.includes('chat') ? 272_000 : 128_000
  return { anthropic: 200_000, google: 1_000_000, ollama: 32_000, compatible: 128_000 }[provider]
}

/** OpenAI keeps this much of its large windows for the reply, and refuses a prompt that reaches into it. */
const openAiReplyTokens = 128_000

/** The user's own figures, else those of the catalogue, which is bundled and never fetched. */
export async function factsOf(
  id: string,
  settings: Settings,
  baseUrl: string | null,
): Promise<Pick<ModelAccess, 'contextWindow' | 'prices'>> {
  const { provider, name } = parseModelId(id)
  const own = settings.models[id] ?? {}
  const listed = await lookUp(provider, name, baseUrl)
  const whole = listed?.model.context_window
  const window = whole && listed.provider.id === 'openai' && whole >= 400_000 ? whole - openAiReplyTokens : whole
  return {
    contextWindow: own.contextWindow ?? window ?? usualWindow(provider, name),
    prices: tiersOf(listed?.model_price ?? {}, own, provider),
  }
}

/** A compatible server is known by its address, where it is a public service such as Groq or OpenRouter. */
async function lookUp(provider: Provider, name: string, baseUrl: string | null): Promise<PriceCalculation | null> {
  if (provider === 'ollama' || (provider === 'compatible' && !baseUrl?.startsWith('https:'))) return null
  const { calcPrice } = await import('@pydantic/genai-prices')
  return calcPrice({}, name, provider === 'compatible' ? { providerApiUrl: baseUrl ?? '' } : { providerId: provider })
}

function tiersOf(listed: ModelPrice, own: Settings['models'][string], provider: Provider): Prices[] | null {
  const starts = Object.values(listed).flatMap((price) => (typeof price === 'object' ? price.tiers : []))
  const tiers = uniq([0, ...starts.map(({ start }) => start)]).flatMap((above) => {
    const [listedInput, listedCached, listedWritten, listedOutput] = ['input', 'cache_read', 'cache_write', 'output']
      .map((kind) => listed[`${kind}_mtok`])
      .map((price) =>
        typeof price === 'object' ? (price.tiers.findLast(({ start }) => start <= above)?.price ?? price.base) : price,
      )
    const input = own.inputPrice ?? listedInput
    const output = own.outputPrice ?? listedOutput
    if (input === undefined || output === undefined) return []
    const markUp = listedWritten && listedInput ? listedWritten / listedInput : provider === 'anthropic' ? 1.25 : 1
    return { above, input, cached: own.cachedPrice ?? listedCached ?? input, written: input * markUp, output }
  })
  return tiers.length > 0 ? tiers.toSorted((a, b) => a.above - b.above) : null
}
