import { text as readText } from 'node:stream/consumers'
import { Option, type Command } from 'commander'
import type { ApproveMode, Effort } from '../../../shared/settings.ts'
import { followTurn } from '../follow-turn.ts'
import { changedFileLines } from '../changed-files.ts'
import { gitLines, lines, messageLines, reasonLines, shortId } from '../format.ts'
import { exitStatus, type Invocation, type Located } from '../invocation.ts'

interface TurnOptions {
  readonly new?: boolean
  readonly scratch?: boolean
  readonly model?: string
  readonly effort?: Effort
  readonly agent?: string
  readonly approve?: ApproveMode
  readonly label?: string
  readonly merge?: boolean
  readonly plan?: boolean
  readonly steer?: boolean
}

const efforts: Effort[] = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']

type Job = { readonly prompt: string } | { readonly command: string[] }

export function addTurnCommands(program: Command, cli: Invocation): void {
  const run = withAgentOptions(program.command('run'))
    .description('have an agent take a turn')
    .option('--steer', 'reach the running turn at its next step, and do not queue behind it')
    .argument('<PROMPT...>', 'the request, or - to read it from standard input')
    .action(async (words: string[]) => takeTurn(cli, run, await promptOf(run, words)))

  const exec: Command = program
    .command('exec')
    .description('take a turn made by a command; needs no model')
    .usage('[options] -- COMMAND...')
    .option('--new', 'start a new session')
    .argument('<COMMAND...>', 'a program and its arguments')
    .action((command: string[]) => takeTurn(cli, exec, { command }))

  const spawn = withAgentOptions(program.command('spawn'))
    .description('run a sub-agent in a worktree of its own')
    .usage('[options] (PROMPT | -- COMMAND...)')
    .option('--label <LABEL>', 'a name for its branch')
    .option('--merge', 'merge it when it ends, if that is clean and the check allows it')
    .argument('<PROMPT...>', 'the request, or after -- a program and its arguments')
    .action(async (words: string[]) => {
      const { afterDashes } = cli
      if (afterDashes && afterDashes.length !== words.length) spawn.error('Give a prompt or a command, not both.')
      await takeTurn(cli, spawn, afterDashes ? { command: words } : await promptOf(spawn, words))
    })
}

function withAgentOptions(command: Command): Command {
  return command
    .option('--new', 'start a new session')
    .option('--scratch', 'work in a new, empty project')
    .option('--model <MODEL>', 'provider/model')
    .addOption(new Option('--effort <LEVEL>', 'how hard the model thinks, where it has the choice').choices(efforts))
    .option('--agent <AGENT>', 'an Agent Client Protocol agent, in place of the built-in one')
    .option('--plan', 'only read, until you accept a plan')
    .addOption(new Option('--approve <MODE>', 'what runs without asking').choices(['ask', 'edits', 'auto', 'all']))
}

async function promptOf(command: Command, words: string[]): Promise<Job> {
  const prompt = words.join(' ') === '-' ? await readText(process.stdin) : words.join(' ')
  if (!prompt.trim()) command.error('The prompt is empty.')
  return { prompt }
}

async function takeTurn(cli: Invocation, command: Command, job: Job): Promise<void> {
  const { api, env } = cli
  const { model, effort, agent, approve, label, merge, plan, steer, ...where } = command.opts<TurnOptions>()
  if (cli.sessionId && (where.new || where.scratch)) command.error('--session names a session that exists.')
  const { session, branch, subfolder } = where.scratch ? await locateScratch(cli) : await cli.locate(where.new)

  const attended = Boolean(process.stdin.isTTY && process.stderr.isTTY)
  const caller = { turnId: cli.route ? undefined : env.PLEACH_TURN, waits: true }
  const choices = { model, effort, agent, approve }
  const input = { ...job, branchId: branch.id, ...choices, subfolder, env, caller, unattended: !attended }
  const isSpawn = command.name() === 'spawn'
  const result = await followTurn(cli, {
    projectId: session.projectId,
    isCommand: 'command' in job || job.prompt.startsWith('!'),
    attended,
    start: () =>
      isSpawn ? api.turns.spawn({ ...input, plan, label, merge }) : api.turns.send({ ...input, plan, steer }),
  })

  if (result.status !== 'done') cli.status = exitStatus.failed
  if (result.merge && result.merge.status !== 'applied')
    cli.status = result.merge.status === 'conflict' ? exitStatus.conflict : exitStatus.failed
  if (cli.json) return cli.answer(result, '')
  const place = isSpawn || where.scratch ? ` on ${result.branch}, in ${result.directory}` : ''
  cli.note(
    lines(
      messageLines(`Turn ${shortId(result.id)} ${result.status}${place}${result.error ? `: ${result.error}` : '.'}`),
      await changedFileLines(api, result),
      gitLines(result.git),
      reasonLines(result.uncovered, 'cannot be reverted'),
      messageLines(result.merge?.text ?? ''),
    ),
  )
}

async function locateScratch({ api }: Invocation): Promise<Located> {
  const { workspace } = await api.projects.createScratch()
  return api.sessions.locate({ directory: workspace.directory })
}
