import { hash } from 'node:crypto'
import type { ModelInput } from '../../shared/contract/commits.ts'
import type { Image, Part } from '../../shared/messages.ts'
import type { Db } from './database.ts'
import { selectDocuments } from './documents.ts'

/** The parts of running commits, ahead of the table by what is still streaming. Commit ids are unique across homes. */
export const streamingParts = new Map<string, Part[]>()

export function partsOf(db: Db, commitId: string): Part[] {
  return (
    streamingParts.get(commitId)?.slice() ??
    selectDocuments(db, 'SELECT data FROM parts WHERE commit_id = ? ORDER BY position', commitId)
  )
}

export function savePart(db: Db, commitId: string, position: number, part: Part): void {
  db.run('INSERT OR REPLACE INTO parts VALUES (?, ?, ?)', commitId, position, JSON.stringify(part))
}

export function imagesOf(db: Db, commitId: string): Image[] {
  return selectDocuments<Image[]>(db, 'SELECT data FROM images WHERE commit_id = ?', commitId).flat()
}

export function saveImages(db: Db, commitId: string, images: readonly Image[]): void {
  if (images.length > 0) db.run('INSERT INTO images VALUES (?, ?)', commitId, JSON.stringify(images))
}

type Instructions = Pick<ModelInput, 'system' | 'tools'>

/** Most turns share their system prompt and tools, so these are stored once, under the hash that this returns. */
export function saveInstructions(db: Db, instructions: object): string {
  const data = JSON.stringify(instructions)
  const key = hash('sha256', data)
  db.run('INSERT OR IGNORE INTO instructions VALUES (?, ?)', key, data)
  return key
}

export function readInstructions(db: Db, key: string | null): Instructions {
  const [stored] = selectDocuments<Instructions>(db, 'SELECT data FROM instructions WHERE hash = ?', key)
  return stored ?? { system: '', tools: [] }
}
