import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import type { Writable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { nameOf, type Route } from '../../../shared/machines.ts'
import { splitWords } from '../../../shared/split-words.ts'
import type { Variables } from '../../system/environment.ts'
import { findProgram } from '../../system/find-program.ts'
import { plainText } from '../../system/plain-text.ts'
import { quoteWord } from '../../system/shell-words.ts'
import { Wire } from './wire.ts'

const lastWordsMs = 500
const keptCharacters = 2000

// Nobody is there to answer a prompt when a link mends. The rest are options of a user's own that would get in the way.
const sshOptions = ['-T', '-o', 'BatchMode=yes', '-o', 'ClearAllForwardings=yes', '-o', 'RemoteCommand=none']

export interface Ending {
  readonly status: number | null
  /** The end of its standard error, and of the lines that were noted. */
  readonly said: string
}

/** A command that runs on the other machine. */
export interface FarCommand {
  readonly wire: Wire
  readonly input: Writable
  /** Keeps a line of its output that was not expected, for the explanation of a failure. */
  note(line: string): void
  /** Call it once the wire has broken. */
  ending(): Promise<Ending>
}

/** Runs `words` there, through the user's own `ssh` or command. */
export async function runThere(route: Route, env: Variables, words: readonly string[]): Promise<FarCommand> {
  const [name = '', ...args] = commandOf(route, words)
  const cwd = [route.from, homedir()].find((folder) => folder && existsSync(folder)) ?? '/'
  const program = await findProgram(name, env, cwd)
  if (!program)
    throw new PleachError('NotFoundError', `Cannot reach ${nameOf(route)}: there is no program "${name}" here.`)
  // Away from the terminal, whose Ctrl-C must not cut the connection that it needs to stop the turn.
  const child = spawn(program, args, { cwd, env, detached: process.platform !== 'win32', windowsHide: true })
  await once(child, 'spawn').catch((cause: unknown) => {
    throw new PleachError('RefusedError', `Cannot run ${program}: ${messageOf(cause)}`, { cause })
  })
  let said = ''
  const hear = (text: string): void => void (said = (said + text).slice(-keptCharacters))
  child.stderr.setEncoding('utf8').on('data', hear)
  const closed = once(child, 'close')
  const wire = new Wire(child.stdout, child.stdin, () => {
    child.stdin.destroy()
    child.stdout.destroy()
    // Only this process: a master connection that it started serves the user's other sessions too.
    void Promise.race([closed, sleep(lastWordsMs, null, { ref: false })]).then(() => {
      child.kill()
      child.stderr.destroy()
      child.unref()
    })
  })
  return {
    wire,
    input: child.stdin,
    note: (line) => hear(`${line}\n`),
    async ending() {
      // A child's output may close well before it exits, and a master connection keeps it open long after.
      await Promise.race([closed, sleep(4 * lastWordsMs, null, { ref: false })])
      wire.cut()
      return { status: child.exitCode, said: plainText(said).replaceAll('\r', '').trim() }
    },
  }
}

function commandOf({ kind, target }: Route, words: readonly string[]): string[] {
  if (kind === 'ssh' && /^[^\s-]\S*$/.test(target)) {
    return ['ssh', ...sshOptions, '--', target, words.map(quoteWord).join(' ')]
  }
  if (kind === 'via' && target.trim() !== '') return [...splitWords(target), ...words]
  throw new PleachError(
    'InvalidInputError',
    kind === 'ssh'
      ? `"${target}" is no ssh destination. Write one like box, me@box or ssh://me@box:2222, and put options in your ssh config.`
      : 'The command is empty. Give one like "docker exec -i box".',
  )
}

/** Why a command never got to run there. */
export function explain(route: Route, { status, said }: Ending): PleachError {
  const name = nameOf(route)
  const login = route.kind === 'ssh' ? `\`ssh ${route.target}\`` : 'ssh'
  if (/HOST IDENTIFICATION HAS CHANGED|Host key for .* has changed/.test(said)) {
    const message = `The host key of ${name} has changed, so ssh refused it. Run ${login} in a terminal to read its warning.`
    return new PleachError('UnauthorizedError', message)
  }
  if (said.includes('Host key verification failed')) {
    const message = `ssh does not know the host key of ${name}. Run ${login} once in a terminal, check the fingerprint and accept it.`
    return new PleachError('UnauthorizedError', message)
  }
  const refusal = /.*(Permission denied \(.*\)|Too many authentication failures).*/.exec(said)?.[0]
  if (refusal) {
    const need = /password|keyboard-interactive/.test(refusal) ? 'asks for a password' : 'accepted none of your keys'
    const message = `${name} ${need}, and Pleach answers no prompts. Add your key there with \`ssh-copy-id\`, or unlock it with \`ssh-add\`, until ${login} logs in without asking. ssh said: ${refusal}`
    return new PleachError('UnauthorizedError', message)
  }
  const cause = said || (status === null ? 'it did not answer.' : `the command ended with status ${status}.`)
  return new PleachError('UnreachableError', `Cannot reach ${name}: ${cause}`)
}
