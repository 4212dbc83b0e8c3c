import { parseShellLine, type Word } from '../shell-line.ts'

/** Programs that run the command which follows their own options, and those options that take the next word. */
const wrappers = new Map([
  ['env', /^-[uC]$/],
  ['sudo', /^-[ugCD]$/],
  ['doas', /^-u$/],
  ['timeout', /^-[sk]$/],
  ['nice', /^-n$/],
  ['watch', /^-n$/],
  ['xargs', /^-[IdnLPsEa]$/],
  ['exec', /^-a$/],
  ['time', /^-[fo]$/],
  ...['command', 'builtin', 'nohup', 'setsid', 'stdbuf'].map((name) => [name, /^(?!)/] as const),
])
const deepestScript = 8

export interface Invocation {
  /** Without its folder. Empty where the command only sets variables. */
  readonly program: string
  readonly args: readonly string[]
  /** The variables that are set for it, as `NAME=value`. */
  readonly assignments: readonly string[]
}

/** macOS and Windows find a program in any case, and Windows with or without its extension. */
export function programName(word: string): string {
  return word.toLowerCase().replace(/^.*[/\\]|\.(exe|com|cmd|bat)$/g, '')
}

/** Every program that a line names to be run. What a script or a variable holds is not seen. */
export async function programsIn(line: string): Promise<string[]> {
  return [...new Set((await invocationsIn(line)).map(({ program }) => program))].filter(Boolean)
}

/** A line's commands in order, with those in substitutions, `sh -c`, `eval`, `find -exec` and after `env` or `xargs`. */
export async function invocationsIn(line: string, depth = 0): Promise<Invocation[]> {
  if (depth > deepestScript) return []
  const found: Invocation[] = []
  const { commands } = await parseShellLine(line)
  for (const words of commands) found.push(...(await unwrap(textsOf(words), depth)))
  return found
}

export function textsOf(words: readonly Word[]): string[] {
  return words.map(({ text }) => text)
}

/** The commands of a line whose words show all that it does, else none. */
export async function plainCommands(line: string): Promise<readonly (readonly Word[])[]> {
  // Windows may have only cmd.exe, which quotes, escapes and comments differently, so these characters could hide a second command.
  if (process.platform === 'win32' && /['\\%^!#;\n]/.test(line)) return []
  const { commands, plain } = await parseShellLine(line)
  return plain ? commands : []
}

async function unwrap(words: readonly string[], depth: number): Promise<Invocation[]> {
  const named = words.findIndex((word) => !/^\w+\+?=/.test(word))
  const start = named < 0 ? words.length : named
  const [path = '', ...args] = words.slice(start)
  const program = programName(path)
  const own = { program, args, assignments: words.slice(0, start) }
  const from = async (index: number): Promise<Invocation[]> => (index < 0 ? [] : unwrap(args.slice(index), depth))

  if (program === 'eval') return [own, ...(await invocationsIn(args.join(' '), depth + 1))]
  if (/^(ba|z|da)?sh$/.test(program)) {
    const flag = args.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word))
    return [own, ...(flag < 0 ? [] : await invocationsIn(args[flag + 1] ?? '', depth + 1))]
  }
  if (program === 'find') {
    const actions = args.flatMap((word, index) => (/^-(exec|ok)(dir)?$/.test(word) ? from(index + 1) : []))
    return [own, ...(await Promise.all(actions)).flat()]
  }
  const takesValue = wrappers.get(program)
  if (!takesValue || (program === 'command' && /^-[vV]/.test(args[0] ?? ''))) return [own]
  const isOwn = (word: string, index: number): boolean =>
    /^-|^[\d.]+[smhd]?$/.test(word) || takesValue.test(args[index - 1] ?? '')
  return [own, ...(await from(args.findIndex((word, index) => !isOwn(word, index))))]
}
