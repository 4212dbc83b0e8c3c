import { vi } from 'vitest'
import type { ModelAccess } from '../../electron/agents/turn.ts'
import type { TurnInput } from '../../shared/contract/turns.ts'
import type { ToolPart } from '../../shared/messages.ts'
import type { Approval, Commit } from '../../shared/sessions.ts'
import { script, startScriptedModel, type ScriptedModel, type ScriptStep } from '../support/model.ts'
import { test as base, type TestProject } from '../support/project.ts'

/** What a client has been told of a turn so far. */
interface Told {
  streamed: string
  /** Each change of the reason that the turn waits. */
  readonly waits: (string | null)[]
  readonly approvals: Approval[]
}

export interface RunningTurn extends Told {
  readonly ended: Promise<EndedTurn>
  stop(): Promise<EndedTurn>
}

export interface EndedTurn extends Told, Commit {
  readonly calls: ToolPart[]
}

export interface TurnOptions extends Partial<TurnInput> {
  /** The user, who is asked about every call unless `approve` says otherwise. By default they allow it. */
  readonly answer?: () => Promise<'allow' | 'deny'>
}

/** Sends messages to a project's latest session, and follows them as a window does. */
export class Agent {
  /** Shortens the waits for a model, which no setting does. */
  readonly patience: Partial<Record<keyof ModelAccess & ('retryMs' | 'silentSeconds'), number>> = { retryMs: 1 }
  readonly #project: TestProject

  constructor(project: TestProject) {
    this.#project = project
    const { agents } = project.context
    const resolve = agents.model.bind(agents)
    vi.spyOn(agents, 'model').mockImplementation(async (...what) => ({ ...(await resolve(...what)), ...this.patience }))
  }

  async start(prompt: string, { answer, ...options }: TurnOptions = {}): Promise<RunningTurn> {
    const { api, context } = this.#project
    const branchId = options.branchId ?? (await this.#project.locate()).branch.id
    const told: Told = { streamed: '', waits: [], approvals: [] }
    const ask = async (approval: Approval): Promise<void> => {
      if (approval.branchId !== branchId || told.approvals.some(({ id }) => id === approval.id)) return
      told.approvals.push(approval)
      await api.inbox.answer({ id: approval.id, decision: (await answer?.()) ?? 'allow' })
    }
    const unsubscribe = context.events.subscribe(({ type, properties }) => {
      if (type === 'part.appended' && properties.branchId === branchId) told.streamed += properties.text
      if (type === 'inbox.changed') for (const { approval } of properties.items) if (approval) void ask(approval)
      if (type !== 'branch.changed' || properties.branch.id !== branchId) return
      if (properties.branch.statusText !== (told.waits.at(-1) ?? null)) told.waits.push(properties.branch.statusText)
    })
    const ended = this.#project.run(prompt, { approve: 'ask', ...options, branchId }).then(async ({ id }) => {
      unsubscribe()
      const commit = await api.commits.get({ id })
      return { ...told, ...commit, calls: commit.parts.filter((part) => part.type === 'tool') }
    })
    return Object.assign(told, { ended, stop: () => api.turns.stop({ branchId }).then(() => ended) })
  }

  async prompt(text: string, options?: TurnOptions): Promise<EndedTurn> {
    return (await this.start(text, options)).ended
  }

  steps(...steps: ScriptStep[]): Promise<EndedTurn> {
    return this.prompt(script(...steps))
  }

  /** Has the model make one call, and answers with it. */
  async call(name: string, input: unknown): Promise<ToolPart> {
    return (await this.steps([name, input])).calls[0]!
  }
}

export const test = base.extend<{ model: ScriptedModel; agent: Agent }>({
  model: [
    async ({ project }, use) => {
      const model = await startScriptedModel()
      Object.assign(project.env, model.env)
      await use(model)
      await model.close()
    },
    { auto: true },
  ],
  agent: async ({ project }, use) => {
    await use(new Agent(project))
    await project.context.agents.processes.stopIn(project.directory)
  },
})
