import { z } from 'zod'
import { runCommand } from '../../../processes/run-command.ts'
import { withoutProviderKeys } from '../../providers/key-variables.ts'
import { remarksOn, routingFor } from '../../watched.ts'
import { gitEscapeIn } from './git-guard.ts'
import { refusalNote } from './sandbox-notes.ts'
import { approveNaming } from './secret-guard.ts'
import { defineTool, optional, type SharedCall } from './tool.ts'

/** Nobody can answer a prompt or close an editor. */
const unattended = { GIT_TERMINAL_PROMPT: '0', GIT_EDITOR: 'true' }

const ShellInput = z.strictObject({
  command: z.string().min(1),
  timeout: optional(z.number().min(1), 'Seconds after which to stop it'),
  outside: optional(
    z.string(),
    'Only if the sandbox cannot run it: the reason, for the user, who is asked to let it run outside',
  ),
})

export const shell = defineTool({
  name: 'shell',
  description:
    'Run a command in a new shell in the working folder, with no input. It returns when the shell exits, so end a server or a watcher with `&`. Its output is kept for you and the user, so do not redirect it.',
  input: ShellInput,
  title: ({ command }) => command,
  run: runShell,
})

async function runShell(
  { command, timeout = Infinity, outside: reason }: z.infer<typeof ShellInput>,
  call: SharedCall,
): Promise<string> {
  const { root, cwd, host, output, callId } = call
  // Models that must fill in every argument send an empty one.
  const outside = reason?.trim() || undefined
  const sandboxed = outside === undefined && (await host.sandboxReady())
  const escape = !sandboxed && (await gitEscapeIn(command, root, cwd))
  if (escape) {
    throw new Error(`Not run: \`${escape}\` points git away from this workspace. Run git in ${root} without it.`)
  }
  await approveNaming(call, command)
  await call.approve('shell', command, { sandboxed, outside })
  const seconds = Math.min(timeout, call.shellSeconds)
  return call.writing([], async () => {
    const env = { ...withoutProviderKeys(call.env), ...unattended }
    const routing = await routingFor(host, callId, { line: command, env, sandboxed, within: call.within })
    const timeUp = AbortSignal.timeout(Math.ceil(seconds * 1000))
    const signal = AbortSignal.any([call.signal, timeUp])
    let ending = ''
    const onOutput = (text: string): void => {
      ending = (ending + text).slice(-4000)
      output.write(text)
    }
    const exit = await runCommand({ command, cwd, env, owner: host, routing, signal, onOutput })
    const failed = exit.status !== 0
    const remarks = routing
      ? await remarksOn(host, callId, { failed: failed || (sandboxed && /Read-only file system/.test(ending)) })
      : []
    const overdue = `was stopped at its limit of ${seconds} seconds. Run long work in the background`
    const result = [
      failed && `The command ${timeUp.aborted ? overdue : exit.how}.`,
      exit.leftRunning &&
        `It left processes running, whose output goes to ${output.continueInFile({ sandboxed })}; use read or grep on it.`,
      sandboxed ? refusalNote(remarks, failed ? ending : '', call.env.HOME) : remarks.join(' '),
    ]
      .filter(Boolean)
      .join(' ')
    if (failed) throw new Error(result)
    return result
  })
}
