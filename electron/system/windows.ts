import { join } from 'node:path'
import { spellingIn } from './find-program.ts'

export const onWindows = process.platform === 'win32'

const longPaths = "'core.longpaths=true'"

/** One of Windows's own programs, by a path that neither the working folder nor the PATH can change. */
export function inSystem32(...path: string[]): string {
  return join(process.env[spellingIn(process.env, 'SystemRoot')] ?? 'C:\\Windows', 'System32', ...path)
}

export function powerShell(): string {
  return inSystem32('WindowsPowerShell', 'v1.0', 'powershell.exe')
}

/** `env` with what every process needs on Windows, and passes on to those that it starts. */
export function withWindowsDefaults<Env extends Readonly<Record<string, string | undefined>>>(env: Env): Env {
  if (!onWindows) return env
  const settings = env.GIT_CONFIG_PARAMETERS ?? ''
  return {
    ...env,
    // Otherwise cmd.exe looks in the working folder first, so `npx.cmd` would run a repository's own `node.exe`.
    [spellingIn(env, 'NoDefaultCurrentDirectoryInExePath')]: '1',
    // A worktree lies deep, and git cannot reach a file whose path is over 260 characters.
    GIT_CONFIG_PARAMETERS: settings.includes(longPaths) ? settings : `${longPaths} ${settings}`.trimEnd(),
  }
}
