import { type GitOptions, type GitResult, gitOn } from '../../git/run.ts'

/** The user's merge drivers, diff settings and attributes must not change what the store computes. */
export const isolatedEnvironment = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_COUNT: '0',
  GIT_CONFIG_PARAMETERS: '',
  GIT_ATTR_NOSYSTEM: '1',
  GIT_DIFF_OPTS: '',
}

export function gitInStore(store: string, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  const settings = ['-c', 'core.attributesFile=/dev/null', '-c', 'core.fsync=all']
  return gitOn(store, [...settings, ...args], { ...options, env: { ...options.env, ...isolatedEnvironment } })
}

export function asLines(lines: Iterable<string>): string {
  return Array.from(lines, (line) => `${line}\n`).join('')
}
