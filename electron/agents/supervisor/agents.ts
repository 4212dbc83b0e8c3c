import { mkdir, readdir, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { PleachError } from '../../../shared/errors.ts'
import type { Settings } from '../../../shared/settings.ts'
import type { Db } from '../../db/database.ts'
import type { Events } from '../../system/events.ts'
import type { Home } from '../../system/home.ts'
import { acpCommand } from '../acp/presets.ts'
import { endRecordedGroups, ownedByHost } from '../../processes/owner.ts'
import { ProcessPool, type Background } from './process-pool.ts'
import type { Completion, ProviderCalls, TurnWork, HostCalls } from '../protocol.ts'
import { resolveModel } from '../providers/access.ts'
import { Keys } from '../providers/keys.ts'
import { Limiter } from '../providers/limiter.ts'
import { forgetSeenFiles, loadSeenFiles, saveSeenFiles } from '../../db/seen-files.ts'
import { ShellGroups } from './shell-groups.ts'
import type { ModelAccess, TurnEnd, TurnHost, TurnRequest } from '../turn.ts'
import { watchTurn } from './watched-turn.ts'

type Environment = Readonly<Record<string, string>>

interface AgentsNeeds {
  readonly db: Db
  readonly home: Home
  readonly events: Events
  readonly settings: () => Settings
  readonly background: Background
}

const day = 24 * 60 * 60 * 1000
const keepOutputsDays = 7
/** About 24 days. A longer timer would fire at once. */
const longestTimerSeconds = 2_147_483

/** The supervisor: runs every turn, check and model call in a child process, and ends what they leave behind. */
export class Agents {
  readonly keys: Keys
  readonly processes: ShellGroups
  readonly #needs: AgentsNeeds
  readonly #pool: ProcessPool
  readonly #limiter = new Limiter()
  readonly #learntWindows = new Map<string, number>()

  constructor(needs: AgentsNeeds) {
    const { db, home, events, background } = (this.#needs = needs)
    this.keys = new Keys(home.root)
    this.processes = new ShellGroups(db, () => events.emit('processes.changed', null, {}))
    this.#pool = new ProcessPool({ cwd: home.root, owner: ownedByHost(db) }, this.processes, background)
  }

  /** Starts a process ahead of the first turn. Later turns reuse the last turn's. */
  warm(): void {
    this.#pool.warm(this.#needs.settings().model)
  }

  async runTurn(request: TurnRequest, host: TurnHost, signal: AbortSignal): Promise<TurnEnd> {
    const turn = watchTurn(host)
    const seen = new Map<string, string>()
    const over = new AbortController()
    const calls: Partial<HostCalls> = {
      ...turn.host,
      ...(request.job.type === 'model' && this.#providerCalls(request.job.model, turn.host, over.signal)),
      sawFile: (path, digest) => void seen.set(path, digest),
    }
    try {
      return (await this.#pool.run(await this.#turnWork(request), calls, signal)) as TurnEnd
    } finally {
      over.abort()
      await turn.close()
      saveSeenFiles(this.#needs.db, request.conversationId, seen)
    }
  }

  async model(id: string | null, env: Environment): Promise<ModelAccess> {
    const model = await resolveModel(this.#needs.settings(), this.keys, id, env)
    const learnt = this.#learntWindows.get(`${model.baseUrl} ${model.id}`) ?? Infinity
    return { ...model, contextWindow: Math.min(model.contextWindow, learnt) }
  }

  /** One model call without tools. A prompt that overflows the model's context loses its middle. */
  async complete(
    request: { readonly model: ModelAccess; readonly system: string; readonly prompt: string },
    signal: AbortSignal,
  ): Promise<Completion> {
    const calls = this.#providerCalls(request.model, { waiting: () => {} }, signal)
    const end = await this.#pool.run({ type: 'completion', ...request }, calls, signal)
    if (end.type === 'completed') return { text: end.text, usage: end.usage }
    signal.throwIfAborted()
    throw new PleachError('ProviderError', 'message' in end ? end.message : 'Pleach quit before the model answered.')
  }

  async runCheck(check: {
    readonly command: string
    readonly cwd: string
    readonly env: Environment
    readonly signal?: AbortSignal
  }): Promise<{ passed: boolean; output: string }> {
    const { command, cwd, env } = check
    const work = await this.#turnWork({ job: { type: 'command', command }, conversationId: '', root: cwd, cwd, env })
    const timeUp = AbortSignal.timeout(Math.ceil(work.shellSeconds * 1000))
    let output = ''
    const part: TurnHost['part'] = (_, latest) => {
      if (latest.type === 'tool') output = latest.output
    }
    // A check is no turn: its output is read at its end, and its caller holds the workspace and takes the snapshots.
    const calls = { part, append: () => {}, beginWrite: async () => {}, endWrite: async () => {} }
    const end = await this.#pool.run(work, calls, AbortSignal.any([timeUp, check.signal ?? timeUp]))
    if (end.type === 'done') return { passed: true, output }
    const cause = 'message' in end ? end.message : `The check was stopped; its limit is ${work.shellSeconds} seconds.`
    return { passed: false, output: `${output}\n${cause}`.trim() }
  }

  stopProcessesIn(directory: string): Promise<void> {
    return this.processes.stopIn(directory)
  }

  /** At start-up: ends what a crashed host left running, and drops what agents left long ago. */
  async endOrphans(): Promise<void> {
    await endRecordedGroups(this.#needs.db)
    forgetSeenFiles(this.#needs.db, Date.now() - this.#needs.settings().limits.keepDays * day)
    const { outputs } = this.#needs.home
    await mkdir(outputs, { recursive: true })
    for (const name of await readdir(outputs)) {
      const { mtimeMs } = await stat(join(outputs, name))
      if (mtimeMs < Date.now() - keepOutputsDays * day) await rm(join(outputs, name), { recursive: true })
    }
  }

  close(): Promise<void> {
    return this.#pool.close()
  }

  async #turnWork(request: TurnRequest): Promise<TurnWork> {
    const { job } = request
    const settings = this.#needs.settings()
    return {
      type: 'turn',
      request,
      acpCommand: job.type === 'acp' ? acpCommand(settings, job.agent) : [],
      secrets: await this.keys.secrets(request.env),
      seenFiles: job.type === 'model' ? loadSeenFiles(this.#needs.db, request.conversationId) : {},
      outputs: this.#needs.home.outputs,
      shellSeconds: Math.min(settings.limits.shellSeconds, longestTimerSeconds),
      fileBytes: settings.limits.fileMegabytes * 1024 * 1024,
    }
  }

  #providerCalls(model: ModelAccess, host: Pick<TurnHost, 'waiting'>, signal: AbortSignal): ProviderCalls {
    const waiting = (reason: string | null): void => host.waiting(reason)
    return {
      waiting,
      awaitProvider: () => this.#limiter.wait(model.baseUrl, waiting, signal),
      pauseProvider: (milliseconds, reason) => this.#limiter.pause(model.baseUrl, milliseconds, reason),
      learnWindow: (tokens) => void this.#learntWindows.set(`${model.baseUrl} ${model.id}`, tokens),
    }
  }
}
