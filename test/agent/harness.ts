import { test as base } from 'vitest'
import { Agents } from '../../electron/agents/supervisor/agents.ts'
import type {
  ApprovalRequest,
  ModelAccess,
  ModelJob,
  TurnEnd,
  TurnHost,
  TurnRequest,
} from '../../electron/agents/turn.ts'
import { Db } from '../../electron/db/database.ts'
import { Events } from '../../electron/system/events.ts'
import { openHome } from '../../electron/system/home.ts'
import { newId } from '../../electron/system/ids.ts'
import type { Part, ToolPart } from '../../shared/messages.ts'
import { addUsage, noUsage } from '../../shared/usage.ts'
import { appendToPart } from '../../shared/streaming.ts'
import { Settings } from '../../shared/settings.ts'
import { script, startScriptedModel, type ScriptedModel, type ScriptStep } from '../support/model.ts'
import { Scratch } from '../support/scratch.ts'

/** All that a turn told its host. */
export class Transcript {
  end: TurnEnd | null = null
  usage = noUsage
  readonly parts: Part[] = []
  readonly approvals: ApprovalRequest[] = []
  readonly waits: (string | null)[] = []
  /** `begin a.txt` and `end`, in order. */
  readonly writes: string[] = []
  streamed = ''

  get calls(): ToolPart[] {
    return this.parts.filter((part) => part.type === 'tool')
  }

  get text(): string {
    return this.parts.map((part) => (part.type === 'text' ? part.text : '')).join('')
  }

  readonly host: TurnHost = {
    part: (index, part) => void (this.parts[index] = part),
    append: (index, text) => {
      this.streamed += text
      this.parts[index] = appendToPart(this.parts[index]!, text)
    },
    instructions: () => {},
    acpSession: () => {},
    dollarsLeft: async () => null,
    usage: (usage) => void (this.usage = addUsage(this.usage, usage)),
    waiting: (reason) => void this.waits.push(reason),
    approve: async (request) => (this.approvals.push(request), null),
    beginWrite: async (_, paths) => void this.writes.push(['begin', ...paths].join(' ')),
    endWrite: async () => void this.writes.push('end'),
    spawnAgent: async () => 'Spawned.',
  }
}

export interface TurnOptions extends Partial<Omit<ModelJob, 'type' | 'model'>> {
  readonly model?: Partial<ModelAccess>
  readonly host?: Partial<TurnHost>
  readonly signal?: AbortSignal
  readonly transcript?: Transcript
  readonly cwd?: string
}

/** The real supervisor, database and child processes, below the sessions and snapshots that usually drive them. */
export class Supervisor {
  readonly #scratch = new Scratch()
  readonly context: ConstructorParameters<typeof Agents>[0]
  readonly agents: Agents
  settings = Settings.parse({})

  constructor() {
    const home = openHome(this.#scratch.env)
    this.context = {
      home,
      db: Db.open(home.database)!,
      events: new Events(),
      settings: () => this.settings,
      background: (_, work) => void work,
    }
    this.agents = new Agents(this.context)
  }

  async close(): Promise<void> {
    await this.agents.close()
    this.context.db.close()
    await this.#scratch.remove()
  }
}

/** One conversation in a folder of its own. */
export class Agent extends Scratch {
  readonly supervisor: Supervisor
  readonly #conversationId = newId()

  constructor(supervisor: Supervisor) {
    super()
    this.supervisor = supervisor
    supervisor.settings = Settings.parse({})
  }

  async prompt(text: string, options: TurnOptions = {}): Promise<Transcript> {
    const model = { ...(await this.supervisor.agents.model(null, this.env)), retryMs: 1, ...options.model }
    const {
      messages = [{ role: 'user', text, images: [] }],
      maxSteps = 20,
      maxDollars = null,
      trusted = false,
    } = options
    return this.#run(
      { type: 'model', model, messages, maxSteps, maxDollars, trusted, canSpawn: options.canSpawn ?? true },
      options,
    )
  }

  steps(...steps: ScriptStep[]): Promise<Transcript> {
    return this.prompt(script(...steps))
  }

  /** Has the model make one call, and answers with it. */
  async call(name: string, input: unknown): Promise<ToolPart> {
    return (await this.steps([name, input])).calls[0]!
  }

  command(command: string | string[], options: TurnOptions = {}): Promise<Transcript> {
    return this.#run({ type: 'command', command }, options)
  }

  async #run(job: TurnRequest['job'], options: TurnOptions): Promise<Transcript> {
    const { transcript = new Transcript(), signal = new AbortController().signal, cwd = this.directory } = options
    const request = { job, conversationId: this.#conversationId, root: this.directory, cwd, env: this.env }
    transcript.end = await this.supervisor.agents.runTurn(request, { ...transcript.host, ...options.host }, signal)
    return transcript
  }
}

export const test = base.extend<{ supervisor: Supervisor; model: ScriptedModel; agent: Agent }>({
  supervisor: [
    // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const supervisor = new Supervisor()
      await use(supervisor)
      await supervisor.close()
    },
    { scope: 'file' },
  ],
  // oxlint-disable-next-line no-empty-pattern -- as above
  model: async ({}, use) => {
    const model = await startScriptedModel()
    await use(model)
    await model.close()
  },
  agent: async ({ supervisor, model }, use) => {
    const agent = new Agent(supervisor)
    Object.assign(agent.env, model.env)
    await use(agent)
    await supervisor.agents.stopProcessesIn(agent.directory)
    await agent.remove()
  },
})
