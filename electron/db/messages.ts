import { hash } from 'node:crypto'
import type { ModelInput } from '../../shared/contract/commits.ts'
import type { Image, Part } from '../../shared/messages.ts'
import { Queries } from './table.ts'

type Instructions = Pick<ModelInput, 'system' | 'tools'>

export class Messages extends Queries {
  /** The parts of running commits, ahead of the table by what is still streaming. */
  readonly streaming = new Map<string, Part[]>()

  partsOf(commitId: string): Part[] {
    return (
      this.streaming.get(commitId)?.slice() ??
      this.sql.documents('SELECT data FROM parts WHERE commit_id = ? ORDER BY position', commitId)
    )
  }

  /** Clients have one that was `streamed`. They hear of any other with the commit's next change. */
  savePart(commitId: string, position: number, part: Part, { streamed = false } = {}): void {
    this.sql.run('INSERT OR REPLACE INTO parts VALUES (?, ?, ?)', commitId, position, JSON.stringify(part))
    if (!streamed) this.sql.touch({ table: 'parts', id: commitId })
  }

  imagesOf(commitId: string): Image[] {
    return this.sql.documents<Image[]>('SELECT data FROM images WHERE commit_id = ?', commitId).flat()
  }

  saveImages(commitId: string, images: readonly Image[]): void {
    if (images.length > 0) this.sql.run('INSERT INTO images VALUES (?, ?)', commitId, JSON.stringify(images))
  }

  /** Most turns share their system prompt and tools, so these are stored once, under the hash that this returns. */
  saveInstructions(instructions: object): string {
    const data = JSON.stringify(instructions)
    const key = hash('sha256', data)
    this.sql.run('INSERT OR IGNORE INTO instructions VALUES (?, ?)', key, data)
    return key
  }

  readInstructions(key: string | null): Instructions {
    const [stored] = this.sql.documents<Instructions>('SELECT data FROM instructions WHERE hash = ?', key)
    return stored ?? { system: '', tools: [] }
  }
}
