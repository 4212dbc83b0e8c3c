import { delimiter, isAbsolute, join, resolve } from 'node:path'
import { whichCommand, whichCommandSync } from 'which-command'

type Env = Readonly<Record<string, string | undefined>>

const onWindows = process.platform === 'win32'

/** How `env` spells a variable. Windows ignores the case, and of two spellings Node passes on the first in order. */
export function spellingIn(env: Env, name: string): string {
  if (!onWindows) return name
  return (
    Object.keys(env)
      .sort()
      .find((each) => each.toUpperCase() === name.toUpperCase()) ?? name
  )
}

/** The folders of the PATH, without the quotes that Windows allows around one. */
export function pathEntries(env: Env): string[] {
  const entries = env[spellingIn(env, 'PATH')]?.split(delimiter) ?? []
  return onWindows ? entries.map((entry) => entry.replaceAll('"', '')) : entries
}

/** The library is only ever given paths, since on Windows it would look for a bare name in the working folder first. */
function placesOf(program: string, env: Env, cwd: string): string[] {
  if (program === '') return []
  if (program.includes('/') || (onWindows && program.includes('\\'))) return [resolve(cwd, program)]
  return pathEntries(env)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, program))
}

/** A program's absolute path. A bare name is looked for only in the absolute folders of the PATH, never in `cwd`. */
export async function findProgram(program: string, env: Env, cwd = '.'): Promise<string | null> {
  for (const place of placesOf(program, env, cwd)) {
    const found = await whichCommand(place)
    if (found) return found
  }
  return null
}

/** `endings` takes the place of Windows's `PATHEXT`. */
export function findProgramSync(program: string, env: Env, { cwd = '.', endings = '' } = {}): string | null {
  for (const place of placesOf(program, env, cwd)) {
    const found = whichCommandSync(place, endings ? { pathExt: endings } : {})
    if (found) return found
  }
  return null
}
