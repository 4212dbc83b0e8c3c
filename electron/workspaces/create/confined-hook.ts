import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import { git } from '../../git/run.ts'
import { skippedFor } from '../../git/withheld.ts'
import type { Variables } from '../../system/environment.ts'
import { noSandbox, runConfined } from '../setup/confined.ts'
import type { Workspace } from '../workspace.ts'

/** Runs git with `args`, which start `post-checkout`, on files that hold an agent's work. Answers with a warning. */
export async function runHookConfined(
  workspace: Workspace,
  args: readonly string[],
  env: Variables,
  signal: AbortSignal,
): Promise<string | null> {
  const { directory } = workspace.record
  const skipped = await skippedFor('post-checkout', directory, env)
  if (skipped || !(await hasHook(directory, env))) return skipped
  if (!(await workspace.canConfine(env))) return `The post-checkout hook was not run: ${noSandbox}`
  let output = ''
  const onOutput = (text: string): void => void (output = (output + text).slice(-1000))
  const failure = await runConfined(workspace, { command: ['git', ...args], env, signal, onOutput }).catch(messageOf)
  return failure && `The post-checkout hook failed; the files are there all the same. It ${failure}. ${output}`.trim()
}

/** Most projects have none, and need no sandbox started. */
async function hasHook(directory: string, env: Variables): Promise<boolean> {
  const [file, configured] = await Promise.all([
    git(directory, ['rev-parse', '--git-path', 'hooks/post-checkout'], { env, hooks: true }),
    git(directory, ['config', '--get-regexp', String.raw`^hook\..*\.event$`, '^post-checkout$'], {
      env,
      expect: [0, 1],
    }),
  ])
  return existsSync(resolve(directory, file.stdout.trimEnd())) || configured.exitCode === 0
}
