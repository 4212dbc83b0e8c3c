import { isAbsolute, resolve } from 'node:path'
import { runLaterNames } from '../sandbox/run-later-names.ts'
import { isWithin } from '../system/paths.ts'
import { quoteWord } from '../system/shell-words.ts'
import { fitOf } from './consent/forms.ts'
import { plainCommands, programName, textsOf } from './consent/programs.ts'
import { readingForms } from './consent/reading-forms.ts'
import { workingForms } from './consent/working-forms.ts'
import type { Word } from './shell-line.ts'
import type { ApprovalRequest } from './turn.ts'

/** Programs that run or destroy whatever their arguments name, which the same words may not mean tomorrow. */
const openEnded =
  /^((ba|z|da|k|c|tc|fi)?sh|pwsh|powershell|cmd|wsl|osascript|env|sudo|doas|su|xargs|eval|exec|command|builtin|source|\.|time|timeout|nohup|nice|setsid|watch|ssh|node|py|python[\d.]*|perl|ruby|php|[gm]?awk|sed|find|rm|del|erase|rd|rmdir|mv|cp|dd|tee|chmod|chown|curl|wget|export|alias|trap|if|for|while|until|case|!)$/

const forms = [...readingForms, ...workingForms]

/** What rules can do for one request. */
export interface Coverage {
  /** The rule that "always allow" adds, or null when none is narrow enough. */
  readonly rule: string | null
  isAllowedBy(rules: readonly string[]): boolean
}

const uncovered: Coverage = { rule: null, isAllowedBy: () => false }

/** Every command of a chain needs its own rule. `root` is the workspace. */
export async function coverageOf(request: ApprovalRequest, root?: string): Promise<Coverage> {
  const { kind, tool, detail, outside } = request
  if (kind === 'other') {
    return {
      rule: /^(mcp__|(merge_branches|spawn_agent)$)/.test(tool) ? tool : null,
      isAllowedBy: (rules) => rules.includes(tool),
    }
  }
  // What a command does depends on files that the agent may change unasked, so a rule would open the sandbox for good.
  if (kind !== 'shell' || outside !== undefined) return uncovered
  const [first, ...others] = (await plainCommands(detail)).map((words) => coverageOfCommand(words, root))
  if (!first) return uncovered
  return {
    rule: others.length === 0 ? first.rule : null,
    isAllowedBy: (rules) => [first, ...others].every((command) => command.isAllowedBy(rules)),
  }
}

/** Leading words cover a command in a known form. Any other takes all its words, or a rule that the user ended in `*`. */
function coverageOfCommand(words: readonly Word[], root?: string): Coverage {
  const texts = textsOf(words)
  const [program = '', ...args] = texts
  const fit = fitOf(forms, [program.replace(/\.(exe|cmd)$/i, ''), ...args])
  const head = fit && words.slice(1).every((word) => isTame(word, root)) ? texts.slice(0, fit.head.length) : []
  const exact = words.every(({ kind }) => kind === 'literal') ? [texts.map(quoteWord).join(' ')] : []
  const covering = new Set([...prefixesOf(head), ...exact])
  const runsAnything = texts.slice(0, program === 'git' ? 1 : 3).some((word) => openEnded.test(programName(word)))
  const line = `${texts.map(quoteWord).join(' ')} `
  return {
    rule: head.length > 0 ? head.join(' ') : runsAnything ? null : (exact[0] ?? null),
    isAllowedBy: (rules) =>
      rules.some((rule) =>
        rule.endsWith(' *')
          ? line.startsWith(rule.slice(0, -1))
          : covering.has(rule) || covering.has(rule.trim().replaceAll(/ +/g, ' ')),
      ),
  }
}

/** Whether a word stays in the workspace, as far as its text shows, and cannot turn into an option. */
function isTame({ text, kind }: Word, root?: string): boolean {
  if (kind === 'unknown' || (kind === 'glob' && /^[-*?]/.test(text))) return false
  return isAbsolute(text) ? root !== undefined && isWithin(root, resolve(text)) : !/(^|[/=])\.\.(\/|$)/.test(text)
}

function prefixesOf(words: readonly string[]): string[] {
  return words.map((_, index) => words.slice(0, index + 1).join(' '))
}

/** Whether "allow edits" covers a path of the workspace. Pleach and git run what the others say, without asking. */
export function isPlainEdit(path: string): boolean {
  return !runLaterNames.some((name) => `${path.toLowerCase()}/`.startsWith(`${name}/`)) && !isGitData(path)
}

export function isGitData(pathInWorkspace: string): boolean {
  return /(^|\/)\.git(\/|$)/i.test(pathInWorkspace)
}
