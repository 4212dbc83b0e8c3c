import { availableParallelism } from 'node:os'
import pLimit from 'p-limit'
import type { Launch } from '../../processes/launch.ts'
import type { Background } from '../../system/background.ts'
import { AgentProcess } from './agent-process.ts'
import type { Work, HostCalls, WorkEnd } from '../protocol.ts'
import type { ShellGroups } from './shell-groups.ts'

/** Gives each piece of work a process of its own, and keeps one warm: loading the model SDK costs more than a turn. */
export class ProcessPool {
  readonly #place: Pick<Launch, 'cwd' | 'owner'>
  readonly #groups: ShellGroups
  readonly #background: Background
  readonly #all = new Set<AgentProcess>()
  readonly #idle = new Set<AgentProcess>()
  /** Loading keeps a core busy. More at once would be ready no sooner, and would starve the window. */
  readonly #starting = pLimit(availableParallelism())
  #closed = false

  constructor(place: Pick<Launch, 'cwd' | 'owner'>, groups: ShellGroups, background: Background) {
    this.#place = place
    this.#groups = groups
    this.#background = background
  }

  warm(model: string | null, root?: string): void {
    if (this.#closed) return
    if (this.#all.size === 0) {
      const agent = this.#start()
      void agent.load('model', model)
      this.#idle.add(agent)
    }
    if (root) this.#idle.values().next().value?.lookAround(root)
  }

  async run(work: Work, calls: Partial<HostCalls>, signal: AbortSignal): Promise<WorkEnd> {
    const agent = await this.take(work, signal)
    if (agent === null) return { type: 'interrupted' }
    return this.runIn(agent, work, calls, signal).finally(() => this.takeBack(agent))
  }

  /** A process that is the caller's until `takeBack`. Null if the work is no longer wanted. */
  async take(work: Work, signal: AbortSignal): Promise<AgentProcess | null> {
    const start = async (): Promise<AgentProcess | null> => {
      if (this.#closed || signal.aborted) return null
      const agent = this.#takeIdle() ?? this.#start()
      const job = 'job' in work ? work.job : work
      await agent.load(job.type, 'model' in job ? job.model.id : null)
      return agent
    }
    return this.#takeIdle() ?? this.#starting(start)
  }

  /** Answers only when nothing that the work ran in the foreground can still write. */
  async runIn(agent: AgentProcess, work: Work, calls: Partial<HostCalls>, signal: AbortSignal): Promise<WorkEnd> {
    const began = Date.now()
    const end: WorkEnd = this.#closed || signal.aborted ? { type: 'interrupted' } : await agent.run(work, calls, signal)
    if (!agent.alive) await agent.end()
    else if (end.type === 'interrupted') await this.#groups.stopLeftBy(agent, began)
    return this.#closed && end.type === 'failed' ? { type: 'interrupted' } : end
  }

  takeBack(agent: AgentProcess): void {
    if (!agent.alive) return
    this.#idle.add(agent)
    this.#trim()
  }

  async close(): Promise<void> {
    this.#closed = true
    await Promise.all([...this.#all].map((agent) => agent.end()))
  }

  #takeIdle(): AgentProcess | undefined {
    const agent = this.#idle.values().find(({ alive }) => alive)
    if (agent) this.#idle.delete(agent)
    return agent
  }

  #start(): AgentProcess {
    const agent = new AgentProcess(this.#place, this.#groups, () => this.#trim())
    this.#all.add(agent)
    void agent.gone.then(() => {
      this.#idle.delete(agent)
      this.#all.delete(agent)
    })
    return agent
  }

  /** A process that reads a background command's output stays, or that command would die of a broken pipe. */
  #trim(): void {
    for (const agent of this.#idle) {
      if (this.#idle.size === 1 || this.#groups.hasAny(agent)) continue
      this.#idle.delete(agent)
      this.#background('End a spare agent process', agent.end())
    }
  }
}
