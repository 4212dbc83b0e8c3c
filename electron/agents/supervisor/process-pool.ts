import { availableParallelism } from 'node:os'
import pLimit from 'p-limit'
import type { BaseContext } from '../../db/base-context.ts'
import { AgentProcess } from './agent-process.ts'
import type { Work, WorkCalls, WorkEnd } from '../protocol.ts'
import type { ShellGroups } from './shell-groups.ts'

/** Gives each piece of work a process of its own, and keeps one warm: loading the model SDK costs more than a turn. */
export class ProcessPool {
  readonly #ctx: BaseContext
  readonly #groups: ShellGroups
  /** Every process, with the promise that it and its commands have ended. */
  readonly #all = new Map<AgentProcess, Promise<void>>()
  readonly #idle = new Set<AgentProcess>()
  /** Loading keeps a core busy. More at once would be ready no sooner, and would starve the window. */
  readonly #starting = pLimit(availableParallelism())
  #closed = false

  constructor(ctx: BaseContext, groups: ShellGroups) {
    this.#ctx = ctx
    this.#groups = groups
  }

  warm(model: string | null): void {
    if (this.#closed || this.#all.size > 0) return
    const agent = this.#start()
    agent.preload(model)
    this.#idle.add(agent)
  }

  /** Answers only when nothing that the work ran in the foreground can still write. */
  async run(work: Work, calls: Partial<WorkCalls>, signal: AbortSignal): Promise<WorkEnd> {
    const reusable = (idle: AgentProcess): boolean => idle.alive
    const leave = this.#idle.values().some(reusable) ? undefined : await this.#awaitPlaceToStart()
    let agent: AgentProcess | undefined
    try {
      if (this.#closed || signal.aborted) return { type: 'interrupted' }
      agent = this.#idle.values().find(reusable) ?? this.#start()
    } finally {
      void Promise.resolve(agent?.loaded).then(leave)
    }
    this.#idle.delete(agent)
    const began = Date.now()
    const end = await agent.run(work, calls, signal)
    if (!agent.alive) {
      await agent.end()
      await this.#all.get(agent)
    } else {
      if (end.type === 'interrupted') await this.#groups.stopOwnedBy(agent, began)
      this.#idle.add(agent)
      this.#trim()
    }
    return this.#closed && end.type === 'failed' ? { type: 'interrupted' } : end
  }

  async close(): Promise<void> {
    this.#closed = true
    await Promise.all([...this.#all].flatMap(([agent, ended]) => [agent.end(), ended]))
  }

  /** Answers with the function that frees the place. */
  #awaitPlaceToStart(): Promise<() => void> {
    return new Promise((enter) => void this.#starting(() => new Promise<void>((leave) => enter(leave))))
  }

  #start(): AgentProcess {
    const agent: AgentProcess = new AgentProcess(this.#ctx, {
      groupStarted: (pid, command, directory) => this.#groups.started(agent, pid, command, directory),
      groupLeft: (pid) => this.#groups.left(pid),
      groupEnded: (pid) => {
        this.#groups.ended(pid)
        this.#trim()
      },
    })
    const ended = agent.gone.then(async () => {
      this.#idle.delete(agent)
      await this.#groups.stopOwnedBy(agent)
      this.#all.delete(agent)
    })
    this.#all.set(agent, ended)
    return agent
  }

  /** A process that reads a background command's output stays, or that command would die of a broken pipe. */
  #trim(): void {
    for (const agent of this.#idle) {
      if (this.#idle.size === 1 || this.#groups.hasAny(agent)) continue
      this.#idle.delete(agent)
      this.#ctx.background('End a spare agent process', agent.end())
    }
  }
}
