import type { ContextMessage, Image, Part } from '../../../shared/messages.ts'
import { parseModelId } from '../providers/catalog.ts'
import type { Refusal } from '../providers/failures.ts'
import { quirkSigns, type Quirk } from '../providers/quirks.ts'
import type { Instructions, ModelAccess } from '../turn.ts'

const aboutSeals =
  /signature|encrypted.content|thinking`? blocks?|'reasoning' item|type 'reasoning'|'rs_\w+' not found/i
const aboutImages = /image|vision\b|multi-?modal|must be a string/i
const takesNoImages = /not support|unsupported|only supported|that support|multi-?modal|must be a string/i
const aboutSchemas = /schema|tools[.[]\d|function_declarations/i

/** How many images are tried, after Anthropic's limit for large ones and Groq's for any. */
const imageCounts = [20, 5, 1, 0]

interface Request {
  readonly history: readonly ContextMessage[]
  readonly instructions: Instructions
}

/**
 * What a turn's requests leave out because the provider refused it. The history itself never changes, so without this
 * one refusal would come back with every later message. Each concession is made once, so the tries come to an end.
 */
export class Concessions {
  readonly quirks: Set<Quirk>
  /** Parts whose signed reasoning the provider no longer takes, and images. Later ones are sent as usual. */
  readonly leftOut = new Set<Part | Image>()
  /** The tools whose schemas go as words. */
  readonly looseTools = new Set<string>()
  effort: ModelAccess['effort']
  thinks = true
  readonly #modelName: string
  /** What the user should know if the next request succeeds, by subject. */
  readonly #losses = new Map<string, string>()

  constructor({ id, quirks, effort }: ModelAccess) {
    this.#modelName = parseModelId(id).name
    this.quirks = new Set(quirks)
    this.effort = effort
  }

  /** Gives way on what the refusal names. False when that leaves nothing to try. */
  giveWay(refusal: Refusal, request: Request): boolean {
    // A name such as `llama-vision` or `kimi-thinking` says nothing of what is refused.
    const nameless = (word: string): string => (word === this.#modelName ? '' : word)
    const said = `${refusal.message}\n${refusal.body ?? ''}`.replaceAll(/\w+(?:[/:.-]\w+)*/g, nameless)
    return (
      (aboutSeals.test(said) && this.#unseal(request)) ||
      this.#adoptQuirk(said) ||
      (/effort|thinking.?level/i.test(said) && this.#dropEffort()) ||
      (/thinking/i.test(said) && this.#stopThinking()) ||
      (aboutSchemas.test(said) && this.#loosenTools(request, said)) ||
      (aboutImages.test(said) && this.#dropImages(request, takesNoImages.test(said)))
    )
  }

  /** For a refusal that names nothing known: gives up all that a request can do without. */
  giveWayBlindly(request: Request): boolean {
    const made = [this.#unseal(request), this.#dropEffort(), this.#loosenTools(request, '')]
    return [...made, this.#dropImages(request, true)].includes(true)
  }

  takeLosses(): string[] {
    const losses = [...this.#losses.values()]
    this.#losses.clear()
    return losses
  }

  #adoptQuirk(said: string): boolean {
    const quirk = (Object.keys(quirkSigns) as Quirk[]).find((name) => quirkSigns[name].test(said))
    if (!quirk || this.quirks.has(quirk)) return false
    this.quirks.add(quirk)
    if (quirk === 'few-tools') this.#losses.set(quirk, 'The model takes only 128 tools, so the last are left out.')
    return true
  }

  #unseal({ history }: Request): boolean {
    const parts = history.flatMap((message) => (message.role === 'assistant' ? message.parts : []))
    const sealed = parts.filter((part) => part.providerData && !this.leftOut.has(part))
    for (const part of sealed) this.leftOut.add(part)
    return sealed.length > 0
  }

  #dropEffort(): boolean {
    if (this.effort === null) return false
    this.#losses.set('effort', `The request was refused, so it went without the reasoning effort "${this.effort}".`)
    this.effort = null
    return true
  }

  #stopThinking(): boolean {
    if (!this.thinks) return false
    this.#losses.set('thinking', 'The request was refused, so it went without its options for reasoning.')
    this.thinks = false
    return true
  }

  /** The tool that the refusal names, or else all that come from MCP servers. */
  #loosenTools({ instructions: { tools } }: Request, said: string): boolean {
    const place = Number(/(?:function_declarations\[|tools\.|tools\[(?!0\]\.function_d))(\d+)/.exec(said)?.[1])
    const strict = tools.map(({ name }) => name).filter((name) => !this.looseTools.has(name))
    const named = strict.filter((name) => name === tools[place]?.name || said.includes(`function '${name}'`))
    const names = named.length > 0 ? named : strict.filter((name) => name.startsWith('mcp__'))
    if (names.length === 0) return false
    for (const name of names) this.looseTools.add(name)
    const loose = [...this.looseTools].join(', ')
    this.#losses.set('tools', `The request was refused, so the arguments of ${loose} are described only in words.`)
    return true
  }

  /** Keeps fewer of the newest images. One of the counts tried is that since the user last attached any. */
  #dropImages({ history }: Request, all: boolean): boolean {
    const imagesOf = (message: ContextMessage): Image[] =>
      message.role === 'user' ? message.images : message.parts.flatMap((part) => ('image' in part && part.image) || [])
    const sentIn = (messages: readonly ContextMessage[]): Image[] =>
      messages.flatMap(imagesOf).filter((image) => !this.leftOut.has(image))
    const sent = sentIn(history)
    if (sent.length === 0) return false
    const latest = history.findLastIndex((message) => message.role === 'user' && message.images.length > 0)
    const counts = [...imageCounts, sentIn(history.slice(Math.max(0, latest))).length]
    const kept = all ? 0 : Math.max(...counts.filter((count) => count < sent.length))
    for (const image of sent.slice(0, sent.length - kept)) this.leftOut.add(image)
    const which = kept === 0 ? "none of the conversation's images" : `only the newest ${kept} of its images`
    this.#losses.set('images', `The request was refused, so the model got ${which}.`)
    return true
  }
}
