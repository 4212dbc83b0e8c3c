import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { Route } from '../../../shared/machines.ts'
import { isMissing } from '../../system/error-codes.ts'
import type { Home } from '../../system/home.ts'

const routes: z.ZodType<Route[]> = z.array(
  z.object({
    kind: z.enum(['ssh', 'via']),
    target: z.string(),
    sendEnv: z.array(z.string()),
    from: z.string().optional(),
  }),
)

function fileOf(home: Home): string {
  return join(home.root, 'machines.json')
}

/** The machines that the window connects to at its start. */
export function readRoutes(home: Home): Route[] {
  try {
    return routes.parse(JSON.parse(readFileSync(fileOf(home), 'utf8')))
  } catch (cause) {
    if (isMissing(cause)) return []
    const reason = cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause)
    const message = `Cannot read the list of machines in ${fileOf(home)}. Repair or delete it. ${reason}`
    throw new PleachError('SettingsError', message, { cause })
  }
}

export function writeRoutes(home: Home, all: readonly Route[]): void {
  writeFileSync(`${fileOf(home)}.new`, JSON.stringify(all, null, 2), { mode: 0o600, flush: true })
  renameSync(`${fileOf(home)}.new`, fileOf(home))
}
