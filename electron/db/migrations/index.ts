import type Sqlite from 'better-sqlite3'
import { format5 } from './format-5.ts'
import { toFormat6 } from './format-6.ts'

export interface Migration {
  /** The format that the database has afterwards, in `user_version`. */
  readonly format: number
  run(db: Sqlite.Database): void
}

/** A released migration never changes. Formats before the first were never released. */
export const migrations: readonly Migration[] = [
  { format: 5, run: (db) => void db.exec(format5) },
  { format: 6, run: toFormat6 },
]
