import type Sqlite from 'better-sqlite3'
import { format5 } from './format-5.ts'
import { toFormat6 } from './format-6.ts'

/** By the format that the database has afterwards, in `user_version`. A released migration never changes. */
export const migrations: readonly { format: number; run(db: Sqlite.Database): void }[] = [
  { format: 5, run: (db) => void db.exec(format5) },
  { format: 6, run: toFormat6 },
]
