import { z } from 'zod'
import { gitEscapeIn } from './git-guard.ts'
import { runCommand } from '../../../processes/run-command.ts'
import { defineTool, optional } from './tool.ts'

/** Nobody can answer a prompt or close an editor. */
const unattended = { GIT_TERMINAL_PROMPT: '0', GIT_EDITOR: 'true' }

export const shell = defineTool({
  name: 'shell',
  description:
    'Run a command in a new shell in the working folder, with no input. It returns when the shell exits, so end a server or a watcher with `&`.',
  input: z.strictObject({
    command: z.string().min(1),
    timeout: optional(z.number().min(1), 'Seconds after which to stop it'),
  }),
  title: ({ command }) => command,
  async run({ command, timeout = Infinity }, call) {
    const { root, cwd, host, output } = call
    const escape = await gitEscapeIn(command, root, cwd)
    if (escape) {
      throw new Error(`Not run: \`${escape}\` points git away from this workspace. Run git in ${root} without it.`)
    }
    await call.approve('shell', command)
    const seconds = Math.min(timeout, call.shellSeconds)
    return call.writing([], async () => {
      const timeUp = AbortSignal.timeout(Math.ceil(seconds * 1000))
      const signal = AbortSignal.any([call.signal, timeUp])
      const env = { ...call.env, ...unattended }
      const exit = await runCommand({ command, cwd, env, owner: host, signal, onOutput: output.write })
      const left = exit.leftRunning ? `It left processes running, whose output goes to ${output.continueInFile()}.` : ''
      if (exit.status === 0) return left
      const overdue = `was stopped at its limit of ${seconds} seconds. Run long work in the background`
      throw new Error(`The command ${timeUp.aborted ? overdue : exit.how}. ${left}`.trim())
    })
  },
})
