import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'

/**
 * For each path of a copy, the stamps that it and its source had when they were alike. A line whose stamps still hold
 * is true however old it is, so a ledger that is stale or lost only costs time.
 */
export type Ledger = Map<string, { readonly source: string; readonly copy: string }>

export function readLedger(file: string): Ledger {
  const fields = existsSync(file) ? readFileSync(file, 'utf8').split('\0') : []
  const ledger: Ledger = new Map()
  for (let at = 0; at + 2 < fields.length; at += 3)
    ledger.set(fields[at]!, { source: fields[at + 1]!, copy: fields[at + 2]! })
  return ledger
}

export function writeLedger(file: string, ledger: Ledger): void {
  writeFileSync(
    `${file}.next`,
    Array.from(ledger, ([path, { source, copy }]) => `${path}\0${source}\0${copy}\0`).join(''),
  )
  renameSync(`${file}.next`, file)
}
