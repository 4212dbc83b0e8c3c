import Sqlite from 'better-sqlite3'
import { PleachError } from '../../shared/errors.ts'
import { migrations } from './migrations/index.ts'

export type Parameters = readonly unknown[]

/** The one SQLite connection. Its exclusive lock is the ownership of a `PLEACH_HOME`, and a kill frees it. */
export class Db {
  readonly #sqlite: Sqlite.Database
  readonly #statements = new Map<string, Sqlite.Statement>()

  private constructor(sqlite: Sqlite.Database) {
    this.#sqlite = sqlite
  }

  /** Opens and migrates the database, or answers null when another host owns it. */
  static open(path: string): Db | null {
    const sqlite = new Sqlite(path, { timeout: 0 })
    try {
      sqlite.pragma('locking_mode = EXCLUSIVE')
      const version = sqlite.pragma('user_version', { simple: true }) as number
      if (version > migrations.length) {
        throw new PleachError(
          'NewerDatabaseError',
          `${path} was written by a newer Pleach (format ${version}; this one reads up to ${migrations.length}). Update Pleach. Nothing was changed.`,
        )
      }
      sqlite.pragma('journal_mode = WAL')
      sqlite.pragma('synchronous = FULL')
      sqlite.pragma('foreign_keys = ON')
      // SQLite's own `lower` knows only ASCII.
      sqlite.function('lower_case', { deterministic: true }, (text: string) => text.toLowerCase())
      sqlite
        .transaction(() => {
          for (const migration of migrations.slice(version)) sqlite.exec(migration)
          if (version < migrations.length) sqlite.pragma(`user_version = ${migrations.length}`)
        })
        .exclusive()
      return new Db(sqlite)
    } catch (error) {
      sqlite.close()
      if (error instanceof Sqlite.SqliteError && error.code.startsWith('SQLITE_BUSY')) return null
      throw error
    }
  }

  get<Row>(sql: string, ...parameters: Parameters): Row | undefined {
    return this.#statement(sql).get(...parameters) as Row | undefined
  }

  all<Row>(sql: string, ...parameters: Parameters): Row[] {
    return this.#statement(sql).all(...parameters) as Row[]
  }

  /** Answers with the number of rows changed. */
  run(sql: string, ...parameters: Parameters): number {
    return this.#statement(sql).run(...parameters).changes
  }

  transaction<Result>(work: () => Result): Result {
    return this.#sqlite.transaction(work)()
  }

  close(): void {
    this.#sqlite.close()
  }

  #statement(sql: string): Sqlite.Statement {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }
}
