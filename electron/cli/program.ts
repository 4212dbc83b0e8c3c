import { statSync } from 'node:fs'
import { posix, resolve } from 'node:path'
import { Command, CommanderError, Option } from 'commander'
import { messageOf, PleachError } from '../../shared/errors.ts'
import { connectSwitch, type Route } from '../../shared/machines.ts'
import { version } from '../system/version.ts'
import { addBranchCommands } from './commands/branches.ts'
import { addCheckCommands } from './commands/checks.ts'
import { addConversationCommands } from './commands/conversations.ts'
import { addGraphCommands } from './commands/graph.ts'
import { addHostCommands } from './commands/host.ts'
import { addMcpCommands } from './commands/mcp.ts'
import { addOperationCommands } from './commands/operations.ts'
import { addSetupCommand } from './commands/setup.ts'
import { addTrustCommand } from './commands/trust.ts'
import { addTurnCommands } from './commands/turns.ts'
import { addWorktreeCommands } from './commands/worktrees.ts'
import { exitStatus, Invocation } from './invocation.ts'

/** Runs one command, and answers with its exit status. */
export async function runCommandLine(args: readonly string[]): Promise<number> {
  const program = new Command('pleach')
  const cli = new Invocation(program, args)
  try {
    await describe(program, cli).parseAsync(args, { from: 'user' })
    return cli.status
  } catch (error) {
    if (!(error instanceof CommanderError)) {
      cli.fail(error instanceof PleachError ? error.code : 'InternalError', messageOf(error))
      return exitStatus.failed
    }
    if (error.exitCode === 0) return exitStatus.done
    const message = error.code === 'commander.help' ? 'Name a command.' : error.message.replace(/^error: /, '')
    cli.fail('InvalidInputError', `${message.replaceAll('\n', ' ').replace(/\.?$/, '.')} See \`pleach --help\`.`)
    return exitStatus.usage
  } finally {
    await cli.disconnect()
  }
}

function describe(program: Command, cli: Invocation): Command {
  program
    .description('Coding agents whose every turn can be reverted. With no command, opens the window.')
    .usage('[options] [DIR | command]')
    .version(version)
    .option('-C <DIR>', 'act as if started in this folder')
    .option('--session <ID>', "act on this session, not the workspace's latest")
    .option('--json', 'print exactly one JSON value')
    .option('--ssh <DESTINATION>', 'act on another machine, through your ssh')
    .addOption(
      new Option('--via <COMMAND>', 'the same through a prefix, such as "docker exec -i box"').conflicts('ssh'),
    )
    .option('--send-env <NAME>', 'send this variable there; may be repeated', (name, names?: string[]) => [
      ...(names ?? []),
      name,
    ])
    .option('--install', 'install this version in your home there, if it is missing')
    .hook('preAction', (_program, command) => connectIfAsked(program, command, cli))
    .helpCommand(true)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {}, writeOut: (text) => cli.answer({ text }, text.trimEnd()) })

  addTurnCommands(program, cli)
  addGraphCommands(program, cli)
  addConversationCommands(program, cli)
  addBranchCommands(program, cli)
  addOperationCommands(program, cli)
  addCheckCommands(program, cli)
  addWorktreeCommands(program, cli)
  addTrustCommand(program, cli)
  addSetupCommand(program, cli)
  addMcpCommands(program, cli)
  addHostCommands(program, cli)

  return program.argument('[DIR]', 'the folder to open').action(async (named: string | undefined) => {
    const { route } = cli
    if (route) return openWindowOn(route, named, program, cli)
    const directory = resolve(cli.directory, named ?? '.')
    if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
      program.error(`There is no command or folder named "${named}".`)
    }
    const { openWindow } = await import('./open-window.ts')
    await openWindow([directory])
    cli.answer({ directory }, '')
  })
}

async function connectIfAsked(program: Command, command: Command, cli: Invocation): Promise<void> {
  const { route } = cli
  const { sendEnv, install } = program.opts()
  if (!route && (sendEnv || install)) program.error('--send-env and --install go with --ssh or --via.')
  if (route && command.name() === 'serve') program.error('`serve` runs on this machine. Leave out --ssh and --via.')
  // The window connects by itself.
  if (route && (command !== program || install)) await cli.connect(route)
}

/** Without a folder, the window offers the machine's. */
async function openWindowOn(route: Route, named: string | undefined, program: Command, cli: Invocation): Promise<void> {
  const from: string | undefined = program.getOptionValue('C')
  const directory = (from && named && !/^[/~]/.test(named) ? posix.join(from, named) : (named ?? from)) ?? null
  const { openWindow } = await import('./open-window.ts')
  await openWindow([`--${connectSwitch}=${encodeURIComponent(JSON.stringify({ route, directory }))}`])
  cli.answer({ directory }, '')
}
