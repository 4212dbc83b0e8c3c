import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { failedWith } from '../system/error-codes.ts'
import type { Home } from '../system/home.ts'

/** How to reach the host that owns a home. Only that host writes it, while it holds the database's lock. */
export interface Address {
  readonly url: string
  readonly token: string
  readonly pid: number
  readonly version: string
  readonly contractDigest: string
  /** What this host, and no other program, answers to `host.status`. */
  readonly hostId: string
}

function fileOf(home: Home): string {
  return join(home.root, 'host.json')
}

export function publishAddress(home: Home, address: Address): void {
  writeFileSync(`${fileOf(home)}.new`, JSON.stringify(address), { mode: 0o600, flush: true })
  renameSync(`${fileOf(home)}.new`, fileOf(home))
}

export function withdrawAddress(home: Home): void {
  rmSync(fileOf(home), { force: true })
}

/** Null when the last host stopped. One that was killed leaves its address behind. */
export function readAddress(home: Home): Address | null {
  try {
    return JSON.parse(readFileSync(fileOf(home), 'utf8')) as Address
  } catch (error) {
    if (failedWith(error, 'ENOENT')) return null
    throw error
  }
}
