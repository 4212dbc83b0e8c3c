import { homedir } from 'node:os'
import { join } from 'node:path'

type Env = Readonly<Record<string, string | undefined>>

/** The home of whoever has these variables, which may be another than this process's. */
export function homeOf(env: Env): string {
  return env.HOME || homedir()
}

export function configHome(env: Env, home = homeOf(env)): string {
  return env.XDG_CONFIG_HOME || join(home, '.config')
}

/** For a path in a file of settings. */
export function expandHome(path: string, home: string): string {
  return path.replace(/^~(?=\/|$)/, () => home)
}

/** For a word of a shell line, which may also start with `$HOME` or `$PWD`. */
export function expandShellPath(word: string, home: string): string {
  return expandHome(word.replace(/^\$(HOME|\{HOME\})(?=\/|$)/, '~'), home).replace(/^\$(PWD|\{PWD\})(?=\/|$)/, '.')
}
