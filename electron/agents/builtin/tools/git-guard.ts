import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { isWithin } from '../../../system/paths.ts'
import { realPathOf } from './paths.ts'
import { parseShellLine } from '../../shell-line.ts'

const locationVariable =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)(?==|$)/
const assignment = /^\w+=/
/** Words that only lead up to the command proper. */
const lead =
  /^(env|export|declare|typeset|set|command|builtin|exec|sudo|time|timeout|nohup|nice|xargs|if|then|elif|else|do|while|until|!|\{|-.*|[\d.]+[smh]?)$/
const optionWithValue = /^(-c|-C|--namespace|--config-env|--attr-source)$/

/**
 * What in `line` points git outside the workspace, or null. It catches a model's honest mistake, and is no sandbox.
 * A folder of null is one that only the shell can work out, such as `$OTHER`.
 */
export function gitEscapeIn(line: string, root: string, cwd: string | null): string | null {
  let folder = cwd
  for (const words of parseShellLine(line).commands) {
    const start = words.findIndex((word) => !lead.test(word) && !assignment.test(word) && !locationVariable.test(word))
    const leading = start < 0 ? words : words.slice(0, start)
    const variable = leading.find((word, index) => locationVariable.test(word) && leading[index - 1] !== '-u')
    if (variable) return variable.replace(/=.*/s, '')

    const [path = '', ...args] = start < 0 ? [] : words.slice(start)
    const program = path.replace(/^.*[/\\]|\.exe$/g, '')
    let escape: string | null = null
    if (program === 'cd' || program === 'pushd') folder = enter(folder, args.at(-1) ?? '~')
    else if (program === 'eval') escape = gitEscapeIn(args.join(' '), root, folder)
    else if (/^(ba|z|da)?sh$/.test(program)) escape = gitEscapeIn(scriptOf(args), root, folder)
    else if (program === 'git') escape = escapeInOptions(args, root, folder)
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

function scriptOf(args: readonly string[]): string {
  const flag = args.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word))
  return flag < 0 ? '' : (args[flag + 1] ?? '')
}

function enter(from: string | null, to: string): string | null {
  const path = to.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => homedir()).replace(/^\$(PWD|\{PWD\})(?=\/|$)/, '.')
  return from === null || path === '-' || /[$`]/.test(path) ? null : realPathOf(resolve(from, path))
}
