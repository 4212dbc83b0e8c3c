import { existsSync, statSync } from 'node:fs'
import { openDb, type Db } from '../db/database.ts'
import { damagedDatabase, explainFailure } from '../db/failures.ts'
import { spawner } from '../git/spawner/client.ts'
import { adjustReserve } from '../storage/reserve.ts'
import { type Home, openHome } from '../system/home.ts'
import type { HostOptions } from './compose.ts'
import type { Host } from './run.ts'

export type { Host, HostOptions }

/** Takes ownership of the home and serves it. Null when another host owns it. */
export async function startHost(options: HostOptions): Promise<Host | null> {
  const home = openHome(options.env)
  adjustReserve(home.root)
  const db = openDatabase(home)
  if (!db) return null
  try {
    // It starts on another core while the rest loads, and recovery is the first to need it.
    spawner()
    // Commands that start together each start a host, and all but one end above without loading the rest.
    const { runHost } = await import('./run.ts')
    return await runHost(home, db, options)
  } catch (error) {
    db.close()
    throw explainFailure(home.database, error)
  }
}

function openDatabase(home: Home): Db | null {
  // SQLite would take an emptied file for a new one, and every session would be gone without a word.
  if (existsSync(home.store('')) && statSync(home.database, { throwIfNoEntry: false })?.size === 0) {
    throw damagedDatabase(home.database, 'it is empty')
  }
  try {
    return openDb(home.database)
  } catch (error) {
    throw explainFailure(home.database, error)
  }
}
