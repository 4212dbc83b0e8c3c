import { join, resolve } from 'node:path'
import { LRUCache } from 'lru-cache'
import { statsBehind } from '../system/stats.ts'
import { configHome, homeOf } from '../system/user-home.ts'
import type { GitEnvironment } from './project-folders.ts'

export interface Setting {
  readonly name: string
  readonly value: string
  /** The file that sets it; null for the environment. */
  readonly file: string | null
}

/** Runs git in the checkout, and answers with its output, or null if it fails. */
export type AskGit = (args: readonly string[]) => Promise<Buffer | null>

const known = new LRUCache<string, { settings: Setting[]; files: string[]; stamp: string }>({ max: 200 })

/** All of git's settings in a checkout. They are wanted before most calls, so git is asked only if a file has changed. */
export async function settingsIn(checkout: string, env: GitEnvironment, ask: AskGit): Promise<Setting[]> {
  const places = Object.entries(env).filter(([name]) => /^(HOME$|XDG_CONFIG_HOME$|GIT_CONFIG)/.test(name))
  const key = JSON.stringify([checkout, places])
  const last = known.get(key)
  if (last && last.stamp === stampOf(last.files)) return last.settings

  const began = Date.now()
  const listing = (await ask(['config', '--list', '--show-origin', '-z']))?.toString() ?? ''
  const settings = Array.from(
    listing.matchAll(/(?:file:([^\0]*)|[^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g),
    ([, file, name = '', value = '']) => ({ name, value, file: file ? resolve(checkout, file) : null }),
  )
  const home = homeOf(env)
  const xdg = join(configHome(env), 'git', 'config')
  const usual = [join(checkout, '.git'), env.GIT_CONFIG_GLOBAL ?? join(home, '.gitconfig'), xdg]
  const files = [...new Set([...usual, ...settings.flatMap(({ file }) => file ?? [])])]
  // These bring in files that may not be there yet.
  const isOpen = settings.some(({ name }) => /^(include|extensions\.worktreeconfig)/.test(name))
  const isRepository = settings.some(({ name }) => name === 'core.repositoryformatversion')
  if (isRepository && !isOpen && files.every((file) => changedAt(file) < began - 20))
    known.set(key, { settings, files, stamp: stampOf(files) })
  return settings
}

function stampOf(files: readonly string[]): string {
  return files.map(changedAt).join()
}

function changedAt(file: string): number {
  const stats = statsBehind(file)
  return stats?.isFile() ? stats.ctimeMs : 0
}
