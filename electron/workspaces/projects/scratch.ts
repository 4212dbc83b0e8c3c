import { basename, join } from 'node:path'
import type { Db } from '../../db/database.ts'
import type { Home } from '../../system/home.ts'
import { newId } from '../../system/ids.ts'
import { aloneIn } from '../../system/locks.ts'
import { commitAll, createRepository } from './own-projects.ts'

/** A project for a session that has none: a repository of its own. Answers with the folder to open. */
export async function createScratch(db: Db, home: Home): Promise<string> {
  const directory = await createRepository(join(home.root, 'scratch'), 'scratch', { 'workdir/.gitkeep': '' })
  const id = newId()
  const name = basename(directory)
  db.projects.save({ id, name, directory, kind: 'scratch' }, join(directory, '.git'))
  return join(directory, 'workdir')
}

/** Commits a scratch project's changes. Any other project's history is its user's alone. */
export async function commitScratch(db: Db, workspaceId: string, message: string): Promise<void> {
  const { projectId, directory, status } = db.workspaces.get(workspaceId)
  if (db.projects.get(projectId).kind !== 'scratch' || status !== 'ready') return
  await aloneIn(directory, () => commitAll(directory, message))
}
