import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { isWithin } from '../../../system/paths.ts'
import { expandShellPath } from '../../../system/user-home.ts'
import { invocationsIn } from '../../consent/programs.ts'
import { realPathOf } from './paths.ts'

const locationVariable =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)(?==|$)/
const optionWithValue = /^(-c|-C|--namespace|--config-env|--attr-source)$/
/** Most lines have none of these, and so never wait for the grammar. */
const waysOut = /GIT_[A-Z]|\b(cd|pushd)\b[^]*\bgit\b|\bgit(\.exe)?["']?\s+["']?-(?!-no-pager\s+\w)/

/**
 * What in `line` points git outside the workspace, or null. It catches a model's honest mistake, and is no sandbox.
 * A folder of null is one that only the shell can work out, such as `$OTHER`.
 */
export async function gitEscapeIn(line: string, root: string, cwd: string): Promise<string | null> {
  if (!waysOut.test(line)) return null
  let folder: string | null = cwd
  for (const { program, args, assignments } of await invocationsIn(line)) {
    const declared = /^(export|declare|typeset|set)$/.test(program) ? args : []
    const variable = [...assignments, ...declared].find((word) => locationVariable.test(word))
    if (variable) return variable.replace(/=.*/s, '')
    if (program === 'cd' || program === 'pushd') folder = enter(folder, args.at(-1) ?? '~')
    const escape = program === 'git' && escapeInOptions(args, root, folder)
    if (escape) return escape
  }
  return null
}

/** Only the options before git's verb choose the repository: `git rev-parse --git-dir` merely asks. */
function escapeInOptions(args: readonly string[], root: string, cwd: string | null): string | null {
  let folder = cwd
  for (let index = 0; args[index]?.startsWith('-'); index++) {
    const option = args[index] ?? ''
    if (/^--(git-dir|work-tree)(=|$)/.test(option)) return option.replace(/=.*/s, '')
    const value = optionWithValue.test(option) ? (args[++index] ?? '') : ''
    if (option === '-c' && /^core\.worktree=/i.test(value)) return 'core.worktree'
    if (option !== '-C') continue
    folder = enter(folder, value)
    if (folder === null || !isWithin(root, folder)) return `-C ${value}`
  }
  return folder === null || isWithin(root, folder) ? null : `cd ${folder}`
}

function enter(from: string | null, to: string): string | null {
  const path = expandShellPath(to, homedir())
  return from === null || path === '-' || /[$`]/.test(path) ? null : realPathOf(resolve(from, path))
}
