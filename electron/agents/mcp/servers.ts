import { setTimeout as sleep } from 'node:timers/promises'
import { isEqual } from 'es-toolkit'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Settings } from '../../../shared/settings.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import type { Background } from '../../system/background.ts'
import type { Variables } from '../../system/environment.ts'
import type { Events } from '../../system/events.ts'
import { Locks } from '../../system/locks.ts'
import { isWithin } from '../../system/paths.ts'
import { readDefinitions, type Definition, type Usable } from './definitions.ts'
import type { Doors } from './doors.ts'
import { Grants } from './grants.ts'
import { whyKeptOut } from './keeping-out.ts'
import type { ProcessNeeds } from './process.ts'
import type { Server } from './server.ts'
import { SignIns } from './sign-ins.ts'

interface Needs extends ProcessNeeds {
  readonly events: Events
  readonly background: Background
  settings(): Settings
}

/** What runs for one workspace. */
interface Group {
  readonly record: WorkspaceRecord
  readonly servers: Map<string, Server>
  /** Of whoever last started one. They say where the user's files are. */
  env: Variables
  turns: number
  usedAt: number
}

const reviewMs = 2000
const idleMs = 60 * 60_000
/** What a server that failed to start may cost each later turn. */
const retryMs = 2000

/** Every workspace's MCP servers. The protocol's code is loaded with the first of them. */
export class McpServers {
  readonly grants: Grants
  readonly signIns = new SignIns(() => [...this.#groups.values()].flatMap(({ servers }) => [...servers.values()]))
  readonly #needs: Needs
  readonly #groups = new Map<string, Group>()
  /** By workspace. */
  readonly #locks = new Locks()
  readonly #ending = new Set<Promise<void>>()
  /** By branch, the problems of its last turn. */
  readonly #told = new Map<string, readonly string[]>()
  #doors: Promise<Doors> | undefined
  #isReviewing = false
  #closed = false

  constructor(needs: Needs) {
    this.#needs = needs
    this.grants = new Grants(needs.home.root)
  }

  /** The way to them for other agents. */
  doors(): Promise<Doors> {
    return (this.#doors ??= import('./doors.ts').then(({ Doors }) => new Doors()))
  }

  definitions({ projectId, directory: root }: WorkspaceRecord, env: Variables): ReturnType<typeof readDefinitions> {
    const { db, settings } = this.#needs
    const project = db.projects.get(projectId)
    const trusted = project.trusted ? db.trustedTexts.of(projectId) : null
    return readDefinitions({ root, env, checkout: project.directory, trusted, settings: settings().mcpServers })
  }

  /** Those that have been started, whatever became of them. */
  of(record: WorkspaceRecord): Server[] {
    return [...(this.#groups.get(record.id)?.servers.values() ?? [])]
  }

  /** The workspace's server for a definition, not yet started if it is new. Throws the reason why there can be none. */
  obtain(record: WorkspaceRecord, definition: Usable, env: Variables): Promise<Server> {
    return this.#locks.run(record.id, async () => {
      const server = definition.fill({ root: record.directory, env })
      const { Server } = await import('./server.ts')
      if (this.#closed) throw new PleachError('HostLeavingError', 'Pleach is quitting.')
      const group = this.#groupOf(record, env)
      const known = group.servers.get(definition.name)
      if (known?.plan.definition.identity === definition.identity && isEqual(known.plan.server, server)) {
        // For its next start. They may be what it lacked.
        known.plan = { ...known.plan, env }
        return known
      }
      if (known) await this.#end(group, known, 'its entry, or a variable in it, has changed.')
      const { trusted } = this.#needs.db.projects.get(record.projectId)
      const keptOut = whyKeptOut(definition.source, server, record.directory, trusted)
      const made = new Server(
        { ...this.#needs, grants: this.grants },
        { record, definition, server, env, keptOut },
        known?.log,
      )
      made.listeners.add(() => this.#needs.events.emit('mcp.changed', record.projectId, { workspaceId: record.id }))
      group.servers.set(definition.name, made)
      return made
    })
  }

  /** The server that a name stands for, or the reason why it cannot be used. */
  async named(record: WorkspaceRecord, name: string, env: Variables): Promise<Server> {
    const all = (await this.definitions(record, env)).definitions.filter((each) => each.name === name)
    const definition = all.find(({ unused }) => !unused) ?? all[0]
    if (!definition)
      throw new PleachError('NotFoundError', `There is no MCP server "${name}". "pleach mcp" lists them.`)
    const refusal = (cause: string): PleachError =>
      new PleachError(
        definition.unused?.state === 'untrusted' ? 'UntrustedProjectError' : 'RefusedError',
        `MCP server "${name}" cannot start: ${cause}`,
      )
    if (definition.unused) throw refusal(definition.unused.cause || 'it is turned off.')
    return this.obtain(record, definition, env).catch((error: unknown) => Promise.reject(refusal(messageOf(error))))
  }

  /** Starts those that nobody has, without waiting for them. The page and the next turn tell of any that cannot. */
  async startNew(record: WorkspaceRecord, env: Variables, isWanted: (definition: Usable) => boolean): Promise<void> {
    const isNew = ({ name }: Usable): boolean => !this.of(record).some((server) => server.name === name)
    const usable = (await this.definitions(record, env)).definitions.filter((each) => each.unused === null)
    const made = await Promise.allSettled(
      usable.filter((each) => isNew(each) && isWanted(each)).map((each) => this.obtain(record, each, env)),
    )
    for (const each of made) if (each.status === 'fulfilled') void each.value.start()
  }

  /** Starts it if need be. The wait counts from its start, so a slow one holds up only the turns of that moment. */
  async awaitBriefly(server: Server, signal: AbortSignal): Promise<void> {
    if (server.state === 'ready' && server.remote) server.refresh()
    const started = server.start()
    const limit = Math.min(
      this.#needs.settings().limits.mcpStartSeconds * 1000,
      server.failedToStart ? retryMs : Infinity,
    )
    const waiting = new AbortController()
    const timeUp = sleep(Math.max(0, server.startedAt + limit - Date.now()), null, {
      signal: AbortSignal.any([signal, waiting.signal]),
    })
    await Promise.race([started, timeUp]).finally(() => waiting.abort())
  }

  /** Those that the branch's last turn did not have, so that a server which stays broken is named once. */
  untold(branchId: string, problems: readonly string[]): string[] {
    const heading = (problem: string): string => problem.split('\n', 1).join()
    const told = this.#told.get(branchId) ?? []
    if (problems.length > 0) this.#told.set(branchId, problems.map(heading))
    else this.#told.delete(branchId)
    return problems.filter((problem) => !told.includes(heading(problem)))
  }

  /** Keeps a workspace's servers from ending for idleness. */
  holdUntil(record: WorkspaceRecord, over: AbortSignal): void {
    const group = this.#groups.get(record.id)
    if (!group || over.aborted) return
    group.turns++
    over.addEventListener('abort', () => Object.assign(group, { turns: group.turns - 1, usedAt: Date.now() }))
  }

  /** Ends those that have changed, are gone or have lost their trust: in one workspace, or in all. */
  async review(workspaceId?: string): Promise<void> {
    const groups = [...this.#groups.values()].filter(({ record }) => (workspaceId ?? record.id) === record.id)
    await Promise.all(groups.map((group) => this.#locks.run(group.record.id, () => this.#review(group))))
  }

  closeIn(folder: string): Promise<void> {
    return this.#closeAll(({ record }) => isWithin(folder, record.directory), 'its workspace was closed.')
  }

  async close(): Promise<void> {
    this.#closed = true
    this.signIns.close()
    await this.#closeAll(() => true, 'Pleach is quitting.')
    await Promise.allSettled(this.#ending)
    await (await this.#doors)?.close()
  }

  async #review(group: Group): Promise<void> {
    if (this.#groups.get(group.record.id) !== group) return
    const now = this.#needs.db.workspaces.list(group.record.projectId).find(({ id }) => id === group.record.id)
    if (now?.directory !== group.record.directory) return this.#closeGroup(group, 'its workspace is gone.')
    if (group.turns === 0 && Date.now() - group.usedAt > idleMs)
      return this.#closeGroup(group, 'it was not used for an hour.')
    const { definitions } = await this.definitions(now, group.env)
    const isCurrent = ({ name, plan }: Server, each: Definition): boolean =>
      !each.unused && each.name === name && each.identity === plan.definition.identity
    const stale = [...group.servers.values()].filter((server) => !definitions.some((each) => isCurrent(server, each)))
    await Promise.all(
      stale.map((server) => this.#end(group, server, 'it has been changed, turned off or is no longer trusted.')),
    )
  }

  #groupOf(record: WorkspaceRecord, env: Variables): Group {
    const group = this.#groups.get(record.id) ?? { record, servers: new Map(), turns: 0 }
    const used = Object.assign(group, { env, usedAt: Date.now() })
    this.#groups.set(record.id, used)
    if (!this.#isReviewing) void this.#keepReviewing()
    return used
  }

  /** Not as background work, which keeps an idle host from leaving. After a failure, the next turn begins it again. */
  async #keepReviewing(): Promise<void> {
    this.#isReviewing = true
    try {
      while (this.#groups.size > 0) {
        await sleep(reviewMs, null, { ref: false })
        if (!this.#closed) await this.review()
      }
    } catch (error) {
      this.#needs.background('Checking the MCP servers for changes', Promise.reject(error as Error))
    }
    this.#isReviewing = false
  }

  async #closeAll(matches: (group: Group) => boolean, why: string): Promise<void> {
    const groups = [...this.#groups.values()].filter(matches)
    await Promise.all(groups.map((group) => this.#locks.run(group.record.id, () => this.#closeGroup(group, why))))
  }

  async #closeGroup(group: Group, why: string): Promise<void> {
    if (this.#groups.get(group.record.id) === group) this.#groups.delete(group.record.id)
    await Promise.all([...group.servers.values()].map((server) => this.#end(group, server, why)))
  }

  #end(group: Group, server: Server, why: string): Promise<void> {
    group.servers.delete(server.name)
    const ending = server.close(why).finally(() => this.#ending.delete(ending))
    this.#ending.add(ending)
    return ending
  }
}
