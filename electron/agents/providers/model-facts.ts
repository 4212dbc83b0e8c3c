import type { Provider, Settings } from '../../../shared/settings.ts'
import { parseModelId } from './catalog.ts'
import type { ModelAccess } from '../turn.ts'

/** Cautious sizes: a larger window only means compacting early, and a smaller one is learnt from its first overflow. */
function usualWindow(provider: Provider, name: string): number {
  if (provider === 'openai') return /^gpt-[5-9]/.test(name) && !name.includes('chat') ? 272_000 : 128_000
  return { anthropic: 200_000, google: 1_000_000, ollama: 32_000, compatible: 128_000 }[provider]
}

export async function factsOf(id: string, settings: Settings): Promise<Pick<ModelAccess, 'contextWindow' | 'prices'>> {
  const { provider, name } = parseModelId(id)
  const own = settings.models[id]
  const listed = await listPrices(provider, name)
  const input = own?.inputPrice ?? listed.input
  const output = own?.outputPrice ?? listed.output
  const cached = own?.cachedPrice ?? listed.cached
  return {
    contextWindow: own?.contextWindow ?? usualWindow(provider, name),
    prices: input === undefined || output === undefined ? null : { input, cached: cached ?? input, output },
  }
}

/** Dollars per million tokens, without surcharges for long contexts. The list is bundled, and never fetched. */
async function listPrices(providerId: Provider, name: string): Promise<Partial<NonNullable<ModelAccess['prices']>>> {
  // Google bills these two as other models, which the list does not know.
  if (providerId === 'ollama' || providerId === 'compatible' || /^gemini-2\.5-(pro|flash)$/.test(name)) return {}
  const { calcPrice } = await import('@pydantic/genai-prices')
  const listed = calcPrice({}, name, { providerId })?.model_price
  const prices = [listed?.input_mtok, listed?.cache_read_mtok, listed?.output_mtok]
  const [input, cached, output] = prices.map((price) => (typeof price === 'object' ? price.base : price))
  return { input, cached, output }
}
