import { randomBytes } from 'node:crypto'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { freeBytes } from '../system/folders.ts'

const reserveBytes = 2 << 20

/**
 * Starting a host and expiring backups both write before they can free anything. So a file holds some room while there
 * is plenty, and gives it up when the disk is full. Its bytes are random, since a disk may compress.
 */
export function adjustReserve(dataFolder: string): void {
  const file = join(dataFolder, 'reserve')
  const free = freeBytes(dataFolder)
  if (free < reserveBytes) rmSync(file, { force: true })
  else if (free > 8 * reserveBytes && !existsSync(file)) writeFileSync(file, randomBytes(reserveBytes))
}
