import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import type { Written } from '../../processes/writers.ts'
import { failedWith, unless } from '../../system/error-codes.ts'

/** What the monitor had seen of a call that was open when the host died. */
export interface LastCall {
  readonly root: string
  readonly openedAt: number
  readonly written: Written | null
}

const isMissing = (error: unknown): boolean => failedWith(error, 'ENOENT')

export function saveLastCalls(file: string, calls: readonly LastCall[]): void {
  // Pleach's data may have been deleted meanwhile.
  unless(isMissing, () => {
    writeFileSync(`${file}.new`, JSON.stringify(calls), { flush: true })
    renameSync(`${file}.new`, file)
  })
}

/** What the call that began in `root` at `since` wrote before its host died. Null where nobody knows. */
export function writtenInLastCall(file: string, root: string, since: number): Written | null {
  const calls = JSON.parse(unless(isMissing, () => readFileSync(file, 'utf8')) ?? '[]') as LastCall[]
  // The first holds what those within it wrote, as an agent's holds its commands'.
  return calls.find((call) => call.root === root && call.openedAt >= since)?.written ?? null
}
