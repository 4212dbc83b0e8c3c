import { createInterface } from 'node:readline/promises'
import type { Command } from 'commander'
import type { AwaitingTrust } from '../../../shared/contract/projects.ts'
import { lines, messageLines } from '../format.ts'
import { exitStatus, type Invocation } from '../invocation.ts'

export function addTrustCommand(program: Command, cli: Invocation): void {
  program
    .command('trust')
    .description("trust the commands, MCP servers and git hooks in the project's own files, as they are now")
    .argument('[ID...]', 'only these, as --dry-run listed them')
    .option('--revoke', 'forbid them all again')
    .option('--dry-run', 'only list what waits for trust')
    .action(async (ids: string[], { revoke, dryRun }: { revoke?: boolean; dryRun?: boolean }) => {
      const { project } = await cli.open()
      const projectId = project.id
      const { waiting, problem } = await cli.api.projects.settings({ projectId })
      const listed = revoke ? [] : waiting.filter(({ id }) => ids.length === 0 || ids.includes(id))
      const unknown = ids.find((id) => !listed.some((each) => each.id === id))
      if (unknown && !revoke) {
        cli.status = exitStatus.failed
        return cli.fail(
          'NotFoundError',
          `Nothing waits as ${unknown}: it has changed, or is trusted. Run "pleach trust --dry-run".`,
        )
      }
      const asks = !dryRun && ids.length === 0 && listed.length > 0 && !cli.json && process.stdin.isTTY
      if (asks) cli.note(lines(listed.flatMap(describe)))
      const declined = asks && !(await confirm())
      if (declined) cli.status = exitStatus.failed
      const shown = listed.map(({ id }) => id)
      const now = dryRun || declined ? project : await cli.api.projects.trust({ projectId, trusted: !revoke, shown })
      const still = dryRun && now.trusted && listed.length > 0 ? ' These still wait, and do not start:' : ''
      const state = `${now.name} is ${now.trusted ? '' : 'not '}trusted.${still}`
      const value = { ...now, commands: listed.map(({ text }) => text), waiting: listed, problem }
      cli.answer(value, lines(state, asks ? [] : listed.flatMap(describe), messageLines(problem ?? '')))
    })
}

function describe({ id, name, worktree, text, before }: AwaitingTrust): string[] {
  const marked = (sign: string, body: string): string[] =>
    body
      .trimEnd()
      .split(/\r?\n/)
      .map((line) => `  ${sign} ${line.replaceAll('\t', '  ')}`)
  const heading = `${id}  ${name}${worktree === null ? '' : `, in the worktree ${worktree}`}`
  return [heading, ...(before === null ? [] : marked('-', before)), ...marked('+', text)]
}

async function confirm(): Promise<boolean> {
  const reader = createInterface({ input: process.stdin, output: process.stderr, terminal: false })
  const endOfInput = new Promise<string>((resolve) => reader.on('close', () => resolve('')))
  const typed = await Promise.race([reader.question('Let these run? [y = yes, N = no] '), endOfInput])
  reader.close()
  return /^y(es)?$/i.test(typed.trim())
}
