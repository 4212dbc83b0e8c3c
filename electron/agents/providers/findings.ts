import type { Settings } from '../../../shared/settings.ts'
import type { ModelAccess, TurnHost } from '../turn.ts'
import { parseModelId } from './catalog.ts'
import { ollamaWindow } from './ollama.ts'
import type { Quirk } from './quirks.ts'

interface Found {
  readonly window?: number
  readonly quirks?: readonly Quirk[]
}

const keyOf = ({ baseUrl, id }: ModelAccess): string => `${baseUrl} ${id}`

/** What servers have shown of their models. It is not stored, since a server or an account may change. */
export class Findings {
  readonly #found = new Map<string, Found>()

  learn(model: ModelAccess, found: Found): void {
    this.#found.set(keyOf(model), { ...this.#found.get(keyOf(model)), ...found })
  }

  applyTo(model: ModelAccess): ModelAccess {
    const { window = Infinity, quirks = [] } = this.#found.get(keyOf(model)) ?? {}
    return { ...model, quirks, contextWindow: Math.min(model.contextWindow, window) }
  }

  /** Ollama cuts a long prompt without an error, so its window cannot be learnt from an overflow. */
  async renew(
    model: ModelAccess,
    settings: Settings,
    signal: AbortSignal,
    waiting: TurnHost['waiting'],
  ): Promise<ModelAccess> {
    const { provider, name } = parseModelId(model.id)
    if (provider !== 'ollama') return this.applyTo(model)
    const patience = AbortSignal.any([signal, AbortSignal.timeout(model.silentSeconds * 1000)])
    const window = await ollamaWindow(model, name, patience, waiting)
    if (window === null) return this.applyTo(model)
    this.learn(model, { window })
    return this.applyTo({ ...model, contextWindow: settings.models[model.id]?.contextWindow ?? window })
  }
}
