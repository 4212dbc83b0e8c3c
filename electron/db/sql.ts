import Sqlite from 'better-sqlite3'
import { PleachError } from '../../shared/errors.ts'
import { explainFailure } from './failures.ts'
import { migrations } from './migrations/index.ts'

export type Parameters = readonly unknown[]

/** A row that was written. A deleted one comes with what it held. */
export interface Change {
  readonly table: string
  readonly id: string
  readonly deleted?: object
}

/** The one SQLite connection. Its exclusive lock is the ownership of a `PLEACH_HOME`, and a kill frees it. */
export class Sql {
  readonly #sqlite: Sqlite.Database
  readonly #statements = new Map<string, Sqlite.Statement>()

  readonly #changes = new Map<string, Change>()
  /** Hears what each transaction changed, once it is committed. The host's events come from here. */
  onChanges: (changes: readonly Change[]) => void = () => {}

  private constructor(sqlite: Sqlite.Database) {
    this.#sqlite = sqlite
  }

  static open(path: string): Sql | null {
    const sqlite = new Sqlite(path, { timeout: 0 })
    try {
      sqlite.pragma('locking_mode = EXCLUSIVE')
      const version = sqlite.pragma('user_version', { simple: true }) as number
      const latest = Math.max(...migrations.map(({ format }) => format))
      const newer = `${path} was written by a newer Pleach (format ${version}; this one reads up to ${latest}).`
      if (version > latest) throw new PleachError('NewerDatabaseError', `${newer} Update Pleach. Nothing was changed.`)
      if (version > 0 && migrations.every(({ format }) => format > version))
        throw new PleachError('HostError', `${path} has format ${version}, which no release wrote. Move it away.`)
      sqlite.pragma('journal_mode = WAL')
      sqlite.pragma('synchronous = FULL')
      sqlite.pragma('foreign_keys = ON')
      // SQLite's own `lower` knows only ASCII.
      sqlite.function('lower_case', { deterministic: true }, (text: string) => text.toLowerCase())
      sqlite
        .transaction(() => {
          for (const migration of migrations.filter(({ format }) => format > version)) migration.run(sqlite)
          if (version < latest) sqlite.pragma(`user_version = ${latest}`)
        })
        .exclusive()
      return new Sql(sqlite)
    } catch (error) {
      sqlite.close()
      if (error instanceof Sqlite.SqliteError && error.code.startsWith('SQLITE_BUSY')) return null
      throw error
    }
  }

  get<Row>(sql: string, ...parameters: Parameters): Row | undefined {
    return this.#explaining(() => this.#statement(sql).get(...parameters) as Row | undefined)
  }

  all<Row>(sql: string, ...parameters: Parameters): Row[] {
    return this.#explaining(() => this.#statement(sql).all(...parameters) as Row[])
  }

  /** The JSON documents in the `data` column of a query's rows. */
  documents<Document>(sql: string, ...parameters: Parameters): Document[] {
    return this.all<{ data: string }>(sql, ...parameters).map((row) => JSON.parse(row.data) as Document)
  }

  /** Answers with the number of rows changed. */
  run(sql: string, ...parameters: Parameters): number {
    return this.#explaining(() => this.#statement(sql).run(...parameters).changes)
  }

  transaction<Result>(work: () => Result): Result {
    const earlier = new Set(this.#changes.keys())
    let result: Result
    try {
      result = this.#explaining(this.#sqlite.transaction(work))
    } catch (error) {
      for (const key of this.#changes.keys()) if (!earlier.has(key)) this.#changes.delete(key)
      throw error
    }
    this.#report()
    return result
  }

  /** For what need only outlive the host, and not a loss of power. It does not wait for the disk. */
  unsynced<Result>(work: () => Result): Result {
    if (this.#sqlite.inTransaction) return work()
    this.#sqlite.exec('PRAGMA synchronous = NORMAL')
    try {
      return work()
    } finally {
      this.#sqlite.exec('PRAGMA synchronous = FULL')
    }
  }

  /** Notes that a row, or what clients are shown of it, has changed. */
  touch(change: Change): void {
    this.#changes.set(`${change.table} ${change.id}`, change)
    this.#report()
  }

  #report(): void {
    if (this.#sqlite.inTransaction || this.#changes.size === 0) return
    const changes = [...this.#changes.values()]
    this.#changes.clear()
    this.onChanges(changes)
  }

  faults(): string[] {
    const checks = this.all<{ integrity_check: string }>('PRAGMA integrity_check(5)')
    const faults = checks.map((row) => row.integrity_check).filter((line) => line !== 'ok')
    const orphans = this.all('PRAGMA foreign_key_check').length
    return orphans > 0 ? [...faults, `${orphans} rows refer to rows that are missing`] : faults
  }

  close(): void {
    this.#sqlite.close()
  }

  #explaining<Result>(work: () => Result): Result {
    try {
      return work()
    } catch (error) {
      throw explainFailure(this.#sqlite.name, error)
    }
  }

  #statement(sql: string): Sqlite.Statement {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }
}
