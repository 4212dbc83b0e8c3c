import { parseShellLine } from './shell-line.ts'
import type { ApprovalRequest } from './turn.ts'

/** Programs that run or destroy whatever their arguments name, so that no rule on their leading words is safe. */
const openEnded =
  /^((ba|z|da|k|c|tc|fi)?sh|pwsh|powershell|cmd|wsl|osascript|env|sudo|doas|su|xargs|eval|exec|command|builtin|source|\.|time|timeout|nohup|nice|setsid|watch|ssh|node|py|python[\d.]*|perl|ruby|php|[gm]?awk|sed|find|rm|del|erase|rd|rmdir|mv|cp|dd|tee|chmod|chown|curl|wget|export|alias|trap|if|for|while|until|case|!)$/

/** Programs whose next word says what they do, and the verbs after which one more word does. */
const hasVerbs = /^(git|gh|npm|npx|pnpm|yarn|bun|bunx|deno|cargo|go|docker|kubectl|uv|uvx|pip3?|poetry|dotnet|bundle)$/
const takesName = /^(run|run-script|exec|x|dlx|task|compose|pr|issue|repo)$/

/** Whether the project's rules let `request` run without asking. Every command of a chain needs its own rule. */
export function isAllowed(rules: readonly string[], request: ApprovalRequest): boolean {
  if (request.kind !== 'shell') return request.kind === 'other' && rules.includes(request.tool)
  const commands = plainCommands(request.detail)
  const prefixes = rules.map(plainCommands).flatMap((rule) => (rule.length === 1 ? rule : []))
  return (
    commands.length > 0 &&
    commands.every((words) => prefixes.some((prefix) => prefix.every((word, index) => words[index] === word)))
  )
}

/** Whether "allow edits" covers a path of the workspace. Pleach and git run what the others say, without asking. */
export function isPlainEdit(path: string): boolean {
  return !/^\.(mcp|pleach)\.json$/i.test(path) && !isGitData(path)
}

export function isGitData(pathInWorkspace: string): boolean {
  return /(^|\/)\.git(\/|$)/i.test(pathInWorkspace)
}

/** The rule that "always allow" adds for `request`, or null when none is narrow enough. */
export function ruleFor(request: ApprovalRequest): string | null {
  if (request.kind === 'edit') return null
  if (request.kind === 'other') return /^(mcp__|merge_branches$)/.test(request.tool) ? request.tool : null
  const [words, ...others] = plainCommands(request.detail)
  if (!words || others.length > 0) return null
  const program = programName(words[0] ?? '')
  const length = !hasVerbs.test(program) ? 1 : takesName.test(words[1] ?? '') ? 3 : 2
  const rule = words.slice(0, length)
  const narrow = rule.length === length && rule.every((word) => /^[\w.@/][\w.@/:+-]*$/.test(word))
  const runsAnything = openEnded.test(program) || (program !== 'git' && rule.some((word) => openEnded.test(word)))
  return narrow && !runsAnything ? rule.join(' ') : null
}

/** macOS and Windows find a program in any case, and Windows with or without its extension. */
function programName(word: string): string {
  return word.toLowerCase().replace(/^.*\/|\.(exe|com|cmd|bat)$/g, '')
}

/** None, unless the line's words show all that it does. */
function plainCommands(line: string): readonly (readonly string[])[] {
  // cmd.exe quotes, escapes and comments differently, so there these characters could hide a second command.
  if (process.platform === 'win32' && /['\\%^!#]/.test(line)) return []
  const { commands, plain } = parseShellLine(line)
  return plain ? commands : []
}
