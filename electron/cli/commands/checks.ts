import type { Command } from 'commander'
import type { CheckResult } from '../../../shared/checks.ts'
import type { CheckOptions } from '../../../shared/contract/checks.ts'
import { lines, messageLines, outputOf, shortId } from '../format.ts'
import { exitStatus, type Invocation } from '../invocation.ts'
import { withProgress } from '../progress.ts'
import { placeOf } from './operations.ts'

export function addCheckCommands(program: Command, cli: Invocation): void {
  const { api, env } = cli
  const again = ['--again', 'run it although a result is stored'] as const

  const check: Command = program
    .command('check')
    .description("run the project's check, or a command, on a commit's files or the present ones")
    .usage('[options] [ID] [-- COMMAND...]')
    .option(...again)
    .argument('[WORDS...]', "a commit's id, and after -- a program and its arguments")
    .action(async (words: string[], options: { again?: boolean }) => {
      const [command, [id, extra]] = splitAtDashes(cli, check, words)
      if (extra !== undefined) check.error('Name one commit, and put -- before a command.')
      const request = { ...options, command, env }
      const result = await (id === undefined ? checkPresent(cli, request) : checkCommit(cli, id, request))
      if (!result.passed) cli.status = exitStatus.failed
      const when = new Date(result.endedAt ?? 0).toISOString()
      const source = result.reused
        ? `on these files at ${when}. To run it anew, add --again`
        : `in ${result.seconds.toFixed(1)} s`
      cli.answer(result, outputOf(result) + lines(`\`${result.command}\` ${result.status} ${source}.`))
    })

  const bisect: Command = program
    .command('bisect')
    .description("find the turn that broke the project's check, or a command")
    .usage('[options] [-- COMMAND...]')
    .option(...again)
    .argument('[COMMAND...]', 'after --, a program and its arguments')
    .action(async (words: string[], options: { again?: boolean }) => {
      const [command, [extra]] = splitAtDashes(cli, bisect, words)
      if (extra !== undefined) bisect.error('Put -- before the command.')
      const { session, branch, subfolder } = await cli.locate()
      const found = await withProgress(cli, session.projectId, ['bisect'], () =>
        api.checks.bisect({ ...options, branchId: branch.id, command, subfolder, env }),
      )
      const commit = found.id === null ? null : await api.commits.get({ id: found.id })
      const text = lines(
        messageLines(found.text),
        Boolean(commit?.prompt) && messageLines(`Its prompt: ${commit?.prompt}`),
        found.files.map((path) => `  ${path}`),
        commit && `\`pleach revert ${shortId(commit.id)}\` takes it back, and keeps the later turns.`,
      )
      cli.answer(found, (found.status === 'passes' ? '' : outputOf(found)) + text)
    })
}

async function checkPresent(cli: Invocation, request: Partial<CheckOptions>): Promise<CheckResult> {
  const { branch, subfolder } = await cli.locate()
  return cli.api.branches.check({ ...request, branchId: branch.id, subfolder })
}

async function checkCommit(cli: Invocation, id: string, request: Partial<CheckOptions>): Promise<CheckResult> {
  const { here } = await placeOf(cli, id)
  return cli.api.commits.check({ ...request, id, subfolder: here && cli.path.relative(here.directory, cli.directory) })
}

/** The words after `--`, and those before it. */
function splitAtDashes(
  { afterDashes }: Invocation,
  command: Command,
  words: string[],
): [string[] | undefined, string[]] {
  if (afterDashes?.length === 0) command.error('Name a command after --.')
  const at = words.length - (afterDashes?.length ?? 0)
  return [afterDashes ? words.slice(at) : undefined, words.slice(0, at)]
}
