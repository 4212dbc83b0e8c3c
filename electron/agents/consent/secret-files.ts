import { existsSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { git } from '../../git/run.ts'
import { isEnvFile, isExample } from './env-files.ts'

/** Those of a workspace's `paths` that hold secrets: env files that are no examples, and that git does not track. */
export async function secretFilesAmong(root: string, paths: readonly string[]): Promise<string[]> {
  const suspects = paths.filter((path) => isEnvFile(path) && !isExample(path))
  if (suspects.length === 0 || !existsSync(join(root, '.git'))) return suspects
  const inGit = (path: string): string => relative(root, path).replaceAll(sep, '/')
  // Where git cannot tell, none counts as tracked.
  const args = ['--literal-pathspecs', 'ls-files', '-z', '--', ...suspects.map(inGit)]
  const tracked = new Set((await git(root, args, { expect: [0, 128] })).stdout.split('\0'))
  return suspects.filter((path) => !tracked.has(inGit(path)))
}
