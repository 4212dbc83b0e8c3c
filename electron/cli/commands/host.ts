import { InvalidArgumentError, Option, type Command } from 'commander'
import { apiOver } from '../../client/connection.ts'
import { findHost } from '../../client/local-host.ts'
import { openHome } from '../../system/home.ts'
import { table } from '../format.ts'
import { exitStatus, type Invocation } from '../invocation.ts'
import { serve } from '../serve.ts'

interface ServeOptions {
  readonly port?: number
  readonly idle?: number
  readonly loginShell?: boolean
  readonly stdio?: boolean
}

export function addHostCommands(program: Command, cli: Invocation): void {
  program
    .command('serve')
    .description('run a host in the foreground, and print its address and token')
    .option('--port <N>', 'by default a free one', parsePort)
    .option('--idle <SECONDS>', 'leave after this long without work', parseSeconds)
    .option('--login-shell', "add your login shell's variables to this command's")
    .addOption(
      new Option('--stdio', 'serve --ssh and --via on the standard streams, from a host in the background').conflicts([
        'port',
        'idle',
      ]),
    )
    .action(async ({ port, idle, loginShell, stdio }: ServeOptions) => {
      if (stdio) await (await import('../stdio.ts')).serveStdio()
      else await serve(cli, { port, idleSeconds: idle, loginShell })
    })

  program
    .command('stop')
    .description('end every agent, then the host')
    .action(async () => {
      const running = cli.route ? null : await findHost(openHome(process.env))
      const api = cli.route ? cli.api : running && apiOver(running)
      const stopped = api !== null && (await api.host.stop())
      cli.answer({ stopped }, stopped ? 'Stopped.' : 'No host is running.')
    })

  program
    .command('doctor')
    .description('check git, the runtime, keys, agents and the stored data')
    .action(async () => {
      const checks = await cli.api.host.doctor({ env: cli.env })
      if (checks.some(({ status }) => status === 'failed')) cli.status = exitStatus.failed
      cli.answer(checks, table(checks.map(({ status, name, text }) => [status, name, text])))
    })

  program
    .command('gc')
    .description('expire old backups, empty old trash, and repair and pack the stores')
    .action(async () => {
      const cleaned = await cli.api.storage.clean()
      const summary = `Backups expired: ${cleaned.expired}. Freed ${(cleaned.freedBytes / 1e6).toFixed(1)} MB.`
      cli.answer(cleaned, [...cleaned.notes, summary].join('\n'))
    })
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text)
  throw new InvalidArgumentError('Give a port from 0 to 65535.')
}

function parseSeconds(text: string): number {
  if (Number(text) > 0) return Number(text)
  throw new InvalidArgumentError('Give a number of seconds above 0.')
}
