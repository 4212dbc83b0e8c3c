import * as acp from '@agentclientprotocol/sdk'
import { uniqBy } from 'es-toolkit'
import { z } from 'zod'
import type { AgentOffer, AgentOption } from '../../../shared/contract/agents.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { AcpAgent, AcpJob } from '../turn.ts'
import { needsSignIn } from './connection.ts'

/** The options that have a place of their own in the composer, by the protocol's categories. */
const places = new Map([
  ['mode', 'mode'],
  ['model', 'model'],
  ['thought_level', 'effort'],
])
const mostNamed = 20

/** The protocol's earlier draft, which is all that Gemini CLI has. */
const DraftModels = z.object({
  models: z.object({
    currentModelId: z.string(),
    availableModels: z.array(z.object({ modelId: z.string(), name: z.string(), description: z.string().nullish() })),
  }),
})

interface Option extends AgentOption {
  /** Null for one that has a method of its own. */
  readonly configId: string | null
}

export function commandsOf({ availableCommands }: acp.AvailableCommandsUpdate): AgentOffer['commands'] {
  const commands = availableCommands.map(({ name, description, input }) => ({
    name,
    description,
    hint: input?.hint ?? '',
  }))
  return uniqBy(commands, ({ name }) => name)
}

/** A session's mode, model, effort and other options, in whichever of the protocol's ways the agent offers them. */
export class SessionOptions {
  readonly #connection: acp.ClientContext
  readonly #agent: AcpAgent
  readonly #sessionId: string
  readonly #modes: Option[]
  readonly #draftModels: Option[]
  /** What an option was before one message asked for something else. */
  readonly #borrowed = new Map<string, string>()
  #configured: Option[]
  #isApplying = false

  constructor(connection: acp.ClientContext, agent: AcpAgent, session: acp.NewSessionResponse) {
    const { modes, configOptions, sessionId } = session
    const models = DraftModels.safeParse(session).data?.models
    this.#connection = connection
    this.#agent = agent
    this.#sessionId = sessionId
    this.#configured = fromConfig(configOptions ?? [])
    this.#modes = modes ? [ownOption('mode', 'Mode', modes.currentModeId, modes.availableModes)] : []
    const offered = models?.availableModels.map(({ modelId, ...model }) => ({ ...model, id: modelId })) ?? []
    this.#draftModels = models ? [ownOption('model', 'Model', models.currentModelId, offered)] : []
  }

  /** As a message that asks for nothing would get them. */
  list(): AgentOption[] {
    return this.#all.map(({ id, name, current, choices }) => ({
      id,
      name,
      current: this.#borrowed.get(id) ?? current,
      choices,
    }))
  }

  /** By its name, where the id is a mere alias. */
  get model(): string | null {
    const { current = null, choices = [] } = this.#find('model') ?? {}
    const choice = choices.find(({ id }) => id === current)
    return (current === 'default' && choice?.description) || (choice?.name ?? current)
  }

  /** Sets them for a turn. A kept choice that the agent no longer has lapses; the answer says so of a model. */
  async apply({ mode, options, asked }: Pick<AcpJob, 'mode' | 'options' | 'asked'>): Promise<string | null> {
    const kept = { ...Object.fromEntries(this.#borrowed), ...options }
    this.#isApplying = true
    try {
      const model = asked.model === undefined ? kept.model : undefined
      const hasModel = model === undefined || (await this.#set('model', model))
      if (asked.model === undefined) this.#borrowed.delete('model')
      else await this.#borrow('model', asked.model)
      for (const [id, value] of Object.entries(kept)) if (id !== 'model') await this.#set(id, value)
      this.#borrowed.delete('effort')
      if (asked.effort !== undefined) await this.#borrow('effort', asked.effort)
      for (const wanted of [mode, this.#agent.askingMode]) if (wanted && (await this.#set('mode', wanted))) break
      return hasModel
        ? null
        : `${this.#agent.name} does not offer ${model}, so it uses ${this.model ?? 'its own model'}.`
    } finally {
      this.#isApplying = false
    }
  }

  /** Answers with what the agent has changed by itself, as by a slash command or an accepted plan. */
  follow(update: acp.CurrentModeUpdate | acp.ConfigOptionUpdate): Record<string, string> {
    const before = new Map(this.#all.map(({ id, current }) => [id, current]))
    if ('configOptions' in update) this.#configured = fromConfig(update.configOptions)
    else Object.assign(this.#find('mode') ?? {}, { current: update.currentModeId })
    const changed = this.#isApplying
      ? []
      : this.#all.filter(({ id, current }) => (before.get(id) ?? current) !== current)
    for (const { id } of changed) this.#borrowed.delete(id)
    return Object.fromEntries(changed.map(({ id, current }) => [id, current]))
  }

  get #all(): Option[] {
    return uniqBy([...this.#modes, ...this.#configured, ...this.#draftModels], ({ id }) => id)
  }

  #find(wanted: string): Option | undefined {
    return this.#all.find(({ id }) => id === wanted)
  }

  async #borrow(id: 'model' | 'effort', value: string): Promise<void> {
    const option = this.#find(id)
    const was = this.#borrowed.get(id) ?? option?.current
    if (was !== undefined && (await this.#set(id, value))) return void this.#borrowed.set(id, was)
    const ids = option?.choices.map((choice) => choice.id) ?? []
    const more = ids.length > mostNamed ? `, or ${ids.length - mostNamed} more` : ''
    const way = option
      ? `Choose one of ${ids.slice(0, mostNamed).join(', ')}${more}.`
      : `It offers no choice: leave the ${id} out.`
    throw new PleachError('InvalidInputError', `${this.#agent.name} has no ${id} "${value}". ${way}`)
  }

  /** False if the agent has no such option or choice. */
  async #set(id: string, wanted: string): Promise<boolean> {
    const option = this.#find(id)
    if (!option) return false
    const { choices, configId } = option
    const choice =
      choices.find((each) => each.id === wanted) ??
      choices.find(({ name }) => name.toLowerCase() === wanted.toLowerCase())
    // An agent takes more models than it lists, such as those with a date.
    if (!choice && id !== 'model') return false
    const value = choice?.id ?? wanted
    if (value === option.current) return true
    const [connection, sessionId] = [this.#connection, this.#sessionId]
    const { setMode, setConfigOption } = acp.methods.agent.session
    try {
      if (configId !== null) {
        const answer = await connection.request(setConfigOption, { sessionId, configId, value })
        this.#configured = fromConfig(answer.configOptions)
      } else {
        if (id === 'mode') await connection.request(setMode, { sessionId, modeId: value })
        else await connection.request('session/set_model', { sessionId, modelId: value })
        option.current = value
      }
      return true
    } catch (error) {
      if (choice || !(error instanceof acp.RequestError) || needsSignIn(error)) throw error
      return false
    }
  }
}

function ownOption(
  id: string,
  name: string,
  current: string,
  offered: readonly { id: string; name: string; description?: string | null }[],
): Option {
  const choices = offered.map((each) => ({ id: each.id, name: each.name, description: each.description ?? '' }))
  return { id, name, current, choices, configId: null }
}

function fromConfig(options: readonly acp.SessionConfigOption[]): Option[] {
  return options.flatMap((option) => {
    if (option.type !== 'select') return []
    const isFirst = options.find(({ category }) => category === option.category) === option
    const id = (isFirst && places.get(option.category ?? '')) || option.id
    const offered = option.options.flatMap((entry) => ('group' in entry ? entry.options : [entry]))
    const choices = offered.map(({ value, ...choice }) => ({ ...choice, id: value }))
    return { ...ownOption(id, option.name, option.currentValue, choices), configId: option.id }
  })
}
