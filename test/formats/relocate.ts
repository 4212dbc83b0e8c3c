import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'

/** Stands for the folder that held a fixture's project and data when it was made. */
export const placeholder = '/fixture-root'

/** Git's links between a repository, its worktrees and the store, the monitor's last word, and what the release answered. */
const holdsPaths = /^(\.git|gitdir|alternates|(contents|last-calls)\.json)$/

/** Rewrites the absolute paths under `root`, and leaves the database's version as it is. */
export function relocate(root: string, from: string, to: string): void {
  for (const entry of readdirSync(root, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name)
    if (entry.isFile() && holdsPaths.test(entry.name))
      writeFileSync(path, readFileSync(path, 'utf8').replaceAll(from, to))
  }
  const db = new Sqlite(join(root, 'data/pleach.db'))
  const columns = db
    .prepare<[], { owner: string; name: string }>(
      `SELECT tables.name AS owner, columns.name FROM pragma_table_list AS tables, pragma_table_info(tables.name) AS columns
       WHERE tables.type = 'table' AND tables.name NOT LIKE 'sqlite_%' AND columns.type = 'TEXT'`,
    )
    .all()
  for (const { owner, name } of columns) {
    const update = `UPDATE "${owner}" SET "${name}" = replace("${name}", ?, ?) WHERE instr("${name}", ?)`
    db.prepare(update).run(from, to, from)
  }
  db.exec('VACUUM')
  db.close()
}
