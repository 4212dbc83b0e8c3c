import { runCommand, type CommandRun } from '../../processes/run-command.ts'
import { commandLine } from '../../processes/shell.ts'
import type { Variables } from '../../system/environment.ts'
import type { Workspace } from '../workspace.ts'

// What starts by itself in a worktree may run its files, such as a script in package.json, which an agent wrote unasked.

export const noSandbox = "it would run an agent's work, and no sandbox can start here."

/** Runs a command in the sandbox, and adds what that refused to its output. Answers with how it failed, or null. */
export async function runConfined(
  workspace: Workspace,
  { env, ...run }: Pick<CommandRun, 'command' | 'signal' | 'onOutput'> & { readonly env: Variables },
): Promise<string | null> {
  return workspace.confine(commandLine(run.command), env, run.signal, async (watch) => {
    const { status, how } = await runCommand({ ...workspace.launchWith(env), ...run, routing: watch })
    for (const { text, certain } of await watch.remarks())
      if (certain || status !== 0) run.onOutput(`From the sandbox: ${text}\n`)
    return status === 0 ? null : `${how} in the sandbox`
  })
}
