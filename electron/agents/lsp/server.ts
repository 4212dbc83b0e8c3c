import { globSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import type { SnapshotId } from '../../snapshots/manifest.ts'
import type { Snapshots } from '../../snapshots/snapshots.ts'
import { isOutOfReach, unless } from '../../system/error-codes.ts'
import { Locks } from '../../system/locks.ts'
import { pythonEnvironments } from '../../system/python-environments.ts'
import type { EditedFile, Lookup, Place, Problem, SourceFile } from './calls.ts'
import { Client, FileEvent } from './client.ts'
import { languageIdOf, type Language } from './languages.ts'
import { startProcess, type ProcessNeeds, type ServerPlan, type ServerProcess } from './process.ts'

export interface ServerNeeds extends ProcessNeeds {
  readonly snapshots: Snapshots
}

/** Each is checked again after every edit. */
const mostOpen = 10

/** One language's server in one workspace. It does one job at a time, each on the files as they are. */
export class Server {
  readonly record: WorkspaceRecord
  readonly plan: ServerPlan
  /** Aborts once it has failed or is closed, with the cause. */
  readonly over: AbortSignal
  usedAt = Date.now()
  /** How many jobs it still owes although their callers have given up. */
  overdue = 0
  readonly #needs: ServerNeeds
  readonly #language: Language
  readonly #ending = new AbortController()
  readonly #locks = new Locks()
  readonly #process: Promise<ServerProcess>
  readonly #client: Promise<Client>
  readonly #dependencies: string
  /** The open files, the oldest first, each with its stamp from when it was shown. */
  readonly #open = new Map<string, string>()
  #known: SnapshotId = ''

  constructor(needs: ServerNeeds, record: WorkspaceRecord, language: Language, plan: ServerPlan) {
    this.#needs = needs
    this.record = record
    this.#language = language
    this.plan = plan
    this.over = this.#ending.signal
    this.#dependencies = dependenciesIn(record.directory)
    this.#process = startProcess(needs, record, plan)
    this.#client = this.#connect()
    this.#client.catch((error: unknown) => this.#ending.abort(error))
  }

  /** Packages were installed or removed. No snapshot holds them, so it cannot be told which. */
  get isOutdated(): boolean {
    return this.#dependencies !== dependenciesIn(this.record.directory)
  }

  open(file: SourceFile): Promise<void> {
    return this.#run([file.path], (client) => this.#show(client, file))
  }

  lookUp(lookup: Lookup): Promise<Place[]> {
    return this.#run([lookup.path], async (client) => {
      await this.#show(client, lookup)
      return client.lookUp(lookup)
    })
  }

  /** The edit is on disk already. The server is shown the old texts and then the new, and the errors are compared. */
  errorsCausedBy(files: readonly EditedFile[]): Promise<Problem[]> {
    const edited = files.map(({ path }) => path)
    return this.#run(edited, async (client) => {
      const errorsWith = async (side: 'before' | 'after'): Promise<Found[]> => {
        for (const { path, [side]: text } of files)
          await (text === null ? this.#hide(client, path) : this.#show(client, { path, text }))
        // Told any sooner, a server would count the broken imports among the old errors.
        const gone = files.filter(({ after }) => side === 'after' && after === null)
        await client.filesChanged(gone.map(({ path }) => ({ path, type: FileEvent.deleted })))
        const errors = await client.errorsIn([...this.#open.keys()].toReversed())
        const lines = new Map(this.#open.keys().map((path) => [path, client.textOf(path).split(/\r\n?|\n/)]))
        return errors.map((error) => {
          // An error that moves from one edited file to another is no new one.
          const kind = `${edited.includes(error.path) ? '' : error.path}\0${error.message}`
          return { error, kind, exact: `${kind}\0${lines.get(error.path)?.[error.line - 1]?.trim()}` }
        })
      }
      const before = await errorsWith('before')
      return newAmong(await errorsWith('after'), before)
    })
  }

  async close(): Promise<void> {
    this.#ending.abort(new Error('It was stopped.'))
    // One that could not start has said so through `over`.
    await (await this.#process.catch(() => null))?.end()
  }

  async #connect(): Promise<Client> {
    const process = await this.#process
    void process.exited.then(({ how }) => {
      this.#ending.abort(new Error(`It ${how}. ${process.lastErrors().split('\n', 3).join(' ')}`.trim()))
    })
    this.#known = await (await this.#needs.snapshots.tracker(this.record)).snapshot()
    this.over.throwIfAborted()
    const client = new Client(process, this.over)
    await client.initialize(this.record.directory, this.plan)
    return client
  }

  #run<Result>(coming: readonly string[], job: (client: Client) => Promise<Result>): Promise<Result> {
    this.usedAt = Date.now()
    return this.#locks.run('job', async () => {
      const client = await this.#client
      this.over.throwIfAborted()
      const others = [...this.#open].filter(([path]) => !coming.includes(path))
      for (const [index, [path, stamp]] of others.entries())
        if (index < others.length + coming.length - mostOpen || stamp !== stampOf(path)) await this.#hide(client, path)
      await this.#tellChanges(client, coming).catch((error: unknown) => this.#ending.abort(error))
      return job(client)
    })
  }

  /** Whoever made them: a command, a revert, a merge or the user. The job tells of its own files' deletion. */
  async #tellChanges(client: Client, own: readonly string[]): Promise<void> {
    const tracker = await this.#needs.snapshots.tracker(this.record)
    const now = await tracker.snapshot()
    const changes = await tracker.store.diff(this.#known, now)
    this.#known = now
    const events = changes.map(({ path, before, after }) => ({
      path: join(this.record.directory, path),
      type: FileEvent[before.kind === 'absent' ? 'created' : after.kind === 'absent' ? 'deleted' : 'changed'],
    }))
    await client.filesChanged(events.filter(({ path, type }) => type !== FileEvent.deleted || !own.includes(path)))
  }

  #show(client: Client, { path, text }: SourceFile): Promise<void> {
    this.#open.delete(path)
    this.#open.set(path, stampOf(path))
    return client.show(path, languageIdOf(path, this.#language), text)
  }

  #hide(client: Client, path: string): Promise<void> {
    this.#open.delete(path)
    return client.hide(path)
  }
}

interface Found {
  readonly error: Problem
  readonly kind: string
  readonly exact: string
}

/** Lines move, so an old error is known by its message and its line's text, or else by its message alone. */
function newAmong(after: readonly Found[], before: readonly Found[]): Problem[] {
  const old = new Set(before)
  let fresh = after
  for (const key of ['exact', 'kind'] as const) {
    const twins = Map.groupBy(old, (found) => found[key])
    fresh = fresh.filter((found) => !old.delete(twins.get(found[key])?.pop() ?? found))
  }
  return fresh.map(({ error }) => error)
}

function stampOf(path: string): string {
  const stats = unless(isOutOfReach, () => statSync(path, { throwIfNoEntry: false }))
  return `${stats?.ctimeMs} ${stats?.size}`
}

function dependenciesIn(root: string): string {
  const records = [
    'node_modules/{.package-lock.json,.modules.yaml,.yarn-*}',
    `{${pythonEnvironments.join()}}/lib/*/site-packages/*.dist-info`,
  ]
  return globSync(records, { cwd: root })
    .map((path) => stampOf(join(root, path)))
    .join()
}
