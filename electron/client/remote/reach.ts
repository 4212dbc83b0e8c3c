import { hasCode, PleachError } from '../../../shared/errors.ts'
import { nameOf, type Route } from '../../../shared/machines.ts'
import { contractDigest } from '../../system/contract-digest.ts'
import type { Variables } from '../../system/environment.ts'
import { oneLine } from '../../system/plain-text.ts'
import { version } from '../../system/version.ts'
import type { Greeting } from './frames.ts'
import { explain, runThere, type FarCommand } from './prefix.ts'
import { parseLine, type Wire } from './wire.ts'

const greetingMs = 60_000
const otherBuild = 'has another build of Pleach'

/** Where `install` puts this build, as a shell there reads it. Another build's host may be running from its own. */
export const installFolder = `$HOME/.local/lib/pleach/${version}-${contractDigest}`

// A command over ssh gets no profile, and so seldom has ~/.local/bin.
const script = `PATH="${installFolder}/bin:$PATH:$HOME/.local/bin"; exec pleach serve --stdio`

/** A prefix such as `sh -c` would drop all words but the first, and `pleach` alone opens a window there. */
const takesOneWord = /\s(-[a-z]*c|--command|--run)\s*$/

interface Reached {
  readonly wire: Wire
  readonly greeting: Greeting
}

/** Starts `pleach serve --stdio` of this build on the other machine. */
export async function reach(route: Route, env: Variables, signal: AbortSignal): Promise<Reached> {
  if (route.kind === 'ssh') return greet(route, await runThere(route, env, ['sh', '-c', script]), signal)
  if (!takesOneWord.test(route.target)) {
    try {
      return await greet(route, await runThere(route, env, ['pleach', 'serve', '--stdio']), signal)
    } catch (error) {
      if (!hasCode(error, 'NotInstalledError')) throw error
    }
  }
  // One prefix passes its words on as they are and another through a shell, so a script goes by standard input.
  const shell = await runThere(route, env, ['sh'])
  shell.wire.write(script)
  return greet(route, shell, signal)
}

async function greet(route: Route, command: FarCommand, signal: AbortSignal): Promise<Reached> {
  const { wire } = command
  const cut = (): void => wire.cut()
  const impatience = setTimeout(cut, greetingMs)
  if (signal.aborted) cut()
  signal.addEventListener('abort', cut)
  try {
    for (let line = await wire.read(); line !== null; line = await wire.read()) {
      const { pleach, contractDigest: digest, directory } = parseLine(line) ?? {}
      // A shell's start-up files may print anything first.
      if (typeof pleach !== 'string' || typeof directory !== 'string') command.note(line)
      else if (pleach === version && digest === contractDigest)
        return { wire, greeting: { pleach, contractDigest, directory } }
      else {
        cut()
        throw notInstalled(route, pleach === version ? otherBuild : `has Pleach ${oneLine(pleach.slice(0, 40))}`)
      }
    }
  } finally {
    clearTimeout(impatience)
    signal.removeEventListener('abort', cut)
  }
  const ending = await command.ending()
  if (ending.said.includes("unknown option '--stdio'")) throw notInstalled(route, otherBuild)
  const isMissing = /\bpleach\W*(command not found|not found|no such file|executable file not found)/i.test(ending.said)
  throw isMissing || ending.status === 127 ? notInstalled(route, 'has no Pleach') : explain(route, ending)
}

function notInstalled(route: Route, fact: string): PleachError {
  return new PleachError(
    'NotInstalledError',
    `${nameOf(route)} ${fact}, and needs the one that you have here (${version}).`,
  )
}
