import { mkdir, readdir, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { PleachError } from '../../../shared/errors.ts'
import type { Settings } from '../../../shared/settings.ts'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import type { Route } from '../../processes/route.ts'
import type { Sandboxes } from '../../sandbox/sandboxes.ts'
import type { Watch } from '../../sandbox/watch.ts'
import type { Background } from '../../system/background.ts'
import type { Variables } from '../../system/environment.ts'
import type { Events } from '../../system/events.ts'
import type { Home } from '../../system/home.ts'
import { endRecordedGroups, ownedByHost } from '../../processes/owner.ts'
import { dayMs } from '../../system/time.ts'
import type { LanguageCalls } from '../lsp/calls.ts'
import { languagesOf } from '../lsp/languages.ts'
import { LivingAgents } from './living-agents.ts'
import { Offers } from './offers.ts'
import { ProcessPool } from './process-pool.ts'
import type { Completion, HostCalls, ProviderCalls, Question, TurnWork, WorkEnd } from '../protocol.ts'
import { resolveModel } from '../providers/access.ts'
import { withoutProviderKeys } from '../providers/key-variables.ts'
import { Findings } from '../providers/findings.ts'
import { Keys } from '../providers/keys.ts'
import { Limiter } from '../providers/limiter.ts'
import { ShellGroups } from './shell-groups.ts'
import type { ModelAccess, TurnEnd, TurnHost, TurnRequest } from '../turn.ts'

interface AgentsNeeds {
  readonly db: Db
  readonly home: Home
  readonly events: Events
  readonly sandboxes: Sandboxes
  readonly settings: () => Settings
  readonly background: Background
}

interface CheckRun {
  readonly command: string
  /** The worktree that holds the files. */
  readonly workspace: WorkspaceRecord
  /** The files hold an agent's work, so the command belongs in the sandbox. */
  readonly confined: boolean
  readonly cwd: string
  readonly env: Variables
  readonly signal?: AbortSignal
  readonly onOutput?: (text: string) => void
}

const keepOutputsDays = 7
/** About 24 days. A longer timer would fire at once. */
const longestTimerSeconds = 2_147_483

/** The supervisor: runs every turn, check and model call in a child process, and ends what they leave behind. */
export class Agents {
  readonly keys: Keys
  readonly processes: ShellGroups
  readonly offers: Offers
  readonly #needs: AgentsNeeds
  readonly #pool: ProcessPool
  readonly #living: LivingAgents
  readonly #limiter = new Limiter()
  readonly #findings = new Findings()

  constructor(needs: AgentsNeeds) {
    const { db, home, events, background } = (this.#needs = needs)
    this.offers = new Offers(db, events)
    this.keys = new Keys(home.root)
    this.processes = new ShellGroups(db, () => events.emit('processes.changed', null, {}))
    this.#pool = new ProcessPool({ cwd: home.root, owner: ownedByHost(db) }, this.processes, background)
    this.#living = new LivingAgents(this.#pool, this.processes, needs)
  }

  /** Starts a process ahead of the first turn. Later turns reuse the last turn's. */
  warm(root?: string): void {
    this.#pool.warm(this.#needs.settings().model, root)
  }

  async runTurn(request: TurnRequest, host: TurnHost & Partial<LanguageCalls>, signal: AbortSignal): Promise<TurnEnd> {
    const { conversationId, job: given } = request
    const waiting: TurnHost['waiting'] = (reason) => host.waiting(reason)
    const job = given.type === 'model' ? { ...given, model: await this.asFound(given.model, signal, waiting) } : given
    const over = new AbortController()
    const calls: Partial<HostCalls> = {
      ...host,
      ...(job.type === 'model' && this.#providerCalls(job.model, waiting, over.signal)),
      sawFile: (path, digest) => this.#needs.db.seenFiles.save(conversationId, path, digest),
    }
    const work = await this.#turnWork({ ...request, job })
    const runner = job.type === 'acp' ? this.#living : this.#pool
    return (await runner.run(work, calls, signal).finally(() => over.abort())) as TurnEnd
  }

  async model(id: string | null, env: Variables): Promise<ModelAccess> {
    return this.#findings.applyTo(await resolveModel(this.#needs.settings(), this.keys, id, env))
  }

  /** The model as its server has it now. Ollama is asked, which may first have to load it. */
  asFound(model: ModelAccess, signal: AbortSignal, waiting: TurnHost['waiting'] = () => {}): Promise<ModelAccess> {
    return this.#findings.renew(model, this.#needs.settings(), signal, waiting)
  }

  /** One model call without tools. A prompt that overflows the model's context loses its middle. */
  async complete(request: Question, signal: AbortSignal): Promise<Completion> {
    const calls = this.#providerCalls(request.model, () => {}, signal)
    const end = await this.#pool.run({ type: 'completion', ...request }, calls, signal)
    if (end.type === 'completed') return { text: end.text, usage: end.usage }
    signal.throwIfAborted()
    throw new PleachError('ProviderError', 'message' in end ? end.message : 'Pleach quit before the model answered.')
  }

  /** `exited` is false unless the command came to its own end. */
  async runCheck(check: CheckRun): Promise<{ passed: boolean; exited: boolean; output: string }> {
    const { command, cwd } = check
    // It runs code that a model wrote.
    const env = check.confined ? withoutProviderKeys(check.env) : check.env
    const root = check.workspace.directory
    const work = await this.#turnWork({
      job: { type: 'command', command, sandboxed: check.confined },
      conversationId: '',
      root,
      cwd,
      env,
    })
    const timeUp = AbortSignal.timeout(Math.ceil(work.shellSeconds * 1000))
    let output = ''
    let exited = false
    const part: TurnHost['part'] = (_, latest) => {
      if (latest.type !== 'tool') return
      output = latest.output
      exited = latest.status === 'done' || latest.status === 'failed'
    }
    // A check is no turn: its caller holds the workspace and takes the snapshots.
    const calls = { part, append: (_: number, text: string) => check.onOutput?.(text), beginWrite: async () => {} }
    const run = (watch?: Watch): Promise<WorkEnd> => {
      const watched = {
        realPid: async (_: string, inner: number) => watch?.realPid(inner),
        remarks: async () => watch?.remarks() ?? [],
      }
      const route = async (): Promise<Route | null> => watch?.route ?? null
      return this.#pool.run(work, { ...calls, ...watched, route }, AbortSignal.any([timeUp, check.signal ?? timeUp]))
    }
    const end = await (check.confined ? this.#needs.sandboxes.confine(check.workspace, command, env, run) : run())
    if (end.type === 'done') return { passed: true, exited, output }
    const cause = 'message' in end ? end.message : `The check was stopped; its limit is ${work.shellSeconds} seconds.`
    return { passed: false, exited: exited && end.type === 'failed', output: `${output}\n${cause}`.trim() }
  }

  /** At start-up: ends what a crashed host left running, and drops what agents left long ago. */
  async endOrphans(): Promise<void> {
    await endRecordedGroups(this.#needs.db)
    this.#needs.db.seenFiles.forget(Date.now() - this.#needs.settings().limits.keepDays * dayMs)
    const { outputs } = this.#needs.home
    await mkdir(outputs, { recursive: true })
    for (const name of await readdir(outputs)) {
      const { mtimeMs } = await stat(join(outputs, name))
      if (mtimeMs < Date.now() - keepOutputsDays * dayMs) await rm(join(outputs, name), { recursive: true })
    }
  }

  /** Ends the agents that live in a folder, and what any agent left running there. */
  async stopIn(folder: string): Promise<void> {
    await this.#living.endIn(folder)
    await this.processes.stopIn(folder)
  }

  async close(): Promise<void> {
    await this.#living.close()
    await this.#pool.close()
  }

  async #turnWork(request: TurnRequest): Promise<TurnWork> {
    const { limits } = this.#needs.settings()
    return {
      ...request,
      secrets: await this.keys.secrets(request.env),
      seenFiles: request.job.type === 'model' ? this.#needs.db.seenFiles.of(request.conversationId) : {},
      outputs: this.#needs.home.outputs,
      hostPid: process.pid,
      shellSeconds: Math.min(limits.shellSeconds, longestTimerSeconds),
      fileBytes: limits.fileMegabytes * 1024 * 1024,
      sourceExtensions: languagesOf(this.#needs.settings(), request.env).flatMap(({ extensions }) => extensions),
    }
  }

  #providerCalls(model: ModelAccess, waiting: TurnHost['waiting'], signal: AbortSignal): ProviderCalls {
    return {
      waiting,
      awaitProvider: () => this.#limiter.wait(model.baseUrl, waiting, signal),
      pauseProvider: (milliseconds, reason) => this.#limiter.pause(model.baseUrl, milliseconds, reason),
      learnWindow: (tokens) => this.#findings.learn(model, { window: tokens }),
      learnQuirks: (quirks) => this.#findings.learn(model, { quirks }),
    }
  }
}
