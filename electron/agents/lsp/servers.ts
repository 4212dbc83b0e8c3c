import { extname } from 'node:path'
import { minBy } from 'es-toolkit'
import { messageOf } from '../../../shared/errors.ts'
import type { Settings } from '../../../shared/settings.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { Background } from '../../system/background.ts'
import type { Variables } from '../../system/environment.ts'
import { Locks } from '../../system/locks.ts'
import { isWithin } from '../../system/paths.ts'
import type { EditedFile, LanguageCalls, Lookup, Place, Problem } from './calls.ts'
import { isUsedIn, languagesOf, type Language } from './languages.ts'
import { planServer } from './process.ts'
import type { Server, ServerNeeds } from './server.ts'

interface Needs extends ServerNeeds {
  readonly background: Background
  settings(): Settings
}

/** One language in one turn's workspace. */
interface Want {
  readonly record: WorkspaceRecord
  readonly language: Language
  readonly env: Variables
}

const idleMs = 10 * 60_000
/** Only a lookup takes the place of a server that was used since. Else busy agents would keep ending each other's. */
const keepsPlaceMs = 60_000
const retryMs = 60_000
const lookupSeconds = 20

const keyOf = ({ record, language }: Want): string => `${language.name} ${record.directory}`

/** Every workspace's language servers, up to the host's limit. */
export class LanguageServers {
  readonly #needs: Needs
  readonly #locks = new Locks()
  readonly #running = new Map<string, Server>()
  readonly #ending = new Set<Promise<void>>()
  readonly #failures = new Map<string, { readonly at: number; readonly cause: string; isTold: boolean }>()
  #closed = false

  constructor(needs: Needs) {
    this.#needs = needs
  }

  /** A turn's way to them. It starts those that the workspace's files call for. */
  callsFor(record: WorkspaceRecord, env: Variables): LanguageCalls {
    const wants = languagesOf(this.#needs.settings(), env).map((language) => ({ record, language, env }))
    const wantFor = (path: string): Want | undefined =>
      wants.find(({ language }) => language.extensions.includes(extname(path)))
    // Nobody waits for these. A failure is kept for the first edit or lookup.
    const ahead = (work: Promise<unknown>): void => void Promise.allSettled([work])
    for (const want of wants) if (isUsedIn(record.directory, want.language)) ahead(this.#obtain(want))
    return {
      opened: (file) => {
        const want = wantFor(file.path)
        if (want) ahead(this.#obtain(want).then((server) => (server?.overdue === 0 ? server.open(file) : undefined)))
      },
      errorsCausedBy: async (files) => {
        const groups = [...Map.groupBy(files, ({ path }) => wantFor(path))]
        const results = await Promise.all(groups.flatMap(([want, own]) => (want ? this.#check(want, own) : [])))
        return {
          errors: results.flatMap(({ errors = [] }) => errors),
          notes: results.flatMap(({ note }) => note ?? []),
        }
      },
      lookUp: (lookup) => this.#lookUp(wantFor(lookup.path), lookup),
    }
  }

  async closeIn(folder: string): Promise<void> {
    await this.#locks.run('start', async () => {
      for (const [key, { record }] of this.#running) if (isWithin(folder, record.directory)) this.#end(key)
    })
    await Promise.allSettled(this.#ending)
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#locks.run('start', async () => this.#running.forEach((_, key) => this.#end(key)))
    await Promise.allSettled(this.#ending)
  }

  async #check(want: Want, files: readonly EditedFile[]): Promise<{ errors?: Problem[]; note?: string }> {
    const unchecked = (cause: string): { note: string } => ({
      note: `Not checked for errors: the ${want.language.name} language server ${cause}`,
    })
    const timeUp = AbortSignal.timeout(Math.ceil(this.#needs.settings().limits.diagnosticsSeconds * 1000))
    try {
      const server = await unlessAborted(this.#obtain(want), timeUp)
      // One that is behind is not waited for again until it has caught up.
      if (server?.overdue) return unchecked('is busy.')
      if (server) return { errors: await within(timeUp, server, server.errorsCausedBy(files)) }
    } catch (error) {
      if (timeUp.aborted) return unchecked('is busy.')
      if (this.#running.has(keyOf(want))) return unchecked(`failed. ${messageOf(error)}`)
    }
    const failure = this.#failures.get(keyOf(want))
    if (!failure || failure.isTold) return {}
    failure.isTold = true
    return unchecked(`failed. ${failure.cause}`)
  }

  async #lookUp(want: Want | undefined, lookup: Lookup): Promise<Place[]> {
    const timeUp = AbortSignal.timeout(
      Math.ceil(Math.max(lookupSeconds, this.#needs.settings().limits.diagnosticsSeconds) * 1000),
    )
    try {
      const server = want && (await unlessAborted(this.#obtain(want, { insists: true }), timeUp))
      if (server) return await within(timeUp, server, server.lookUp(lookup))
    } catch (cause) {
      const what = timeUp.aborted ? 'did not answer in time.' : `failed. ${messageOf(cause)}`
      throw new Error(`The ${want?.language.name} language server ${what} Use grep.`, { cause })
    }
    throw new Error('No language server for this kind of file is installed, or may run here. Use grep.')
  }

  /** Null where none is installed, may run or has room. */
  #obtain(want: Want, { insists = false } = {}): Promise<Server | null> {
    const { db, settings } = this.#needs
    const { record, language, env } = want
    const key = keyOf(want)
    return this.#locks.run('start', async () => {
      const known = this.#running.get(key)
      if (known && !known.isOutdated && (known.plan.confined || db.projects.get(record.projectId).trusted)) return known
      this.#end(key)
      if (this.#closed || (!insists && Date.now() - (this.#failures.get(key)?.at ?? 0) < retryMs)) return null
      const plan = await planServer(this.#needs, record, language, env)
      if (!plan) return null
      while (this.#running.size >= settings().limits.languageServers) {
        const oldest = minBy([...this.#running], ([, { usedAt }]) => usedAt)
        if (!oldest || (!insists && Date.now() - oldest[1].usedAt < keepsPlaceMs)) return null
        this.#end(oldest[0])
      }
      const [{ Server }] = await Promise.all([import('./server.ts'), Promise.allSettled(this.#ending)])
      return this.#keep(key, new Server(this.#needs, record, language, plan))
    })
  }

  #keep(key: string, server: Server): Server {
    this.#running.set(key, server)
    const timer = setInterval(() => Date.now() - server.usedAt > idleMs && this.#end(key), idleMs / 10).unref()
    server.over.addEventListener('abort', () => {
      clearInterval(timer)
      if (this.#running.get(key) !== server) return
      const [cause, last] = [messageOf(server.over.reason), this.#failures.get(key)]
      this.#failures.set(key, { at: Date.now(), cause, isTold: last?.cause === cause && last.isTold })
      this.#end(key)
    })
    return server
  }

  #end(key: string): void {
    const server = this.#running.get(key)
    if (!server) return
    this.#running.delete(key)
    const ending = server.close().finally(() => this.#ending.delete(ending))
    this.#ending.add(ending)
    this.#needs.background(`Ending a language server in ${server.record.name}`, ending)
  }
}

async function within<Result>(timeUp: AbortSignal, server: Server, job: Promise<Result>): Promise<Result> {
  try {
    return await unlessAborted(job, AbortSignal.any([timeUp, server.over]))
  } finally {
    if (timeUp.aborted) {
      server.overdue++
      void Promise.allSettled([job]).then(() => server.overdue--)
    }
  }
}
