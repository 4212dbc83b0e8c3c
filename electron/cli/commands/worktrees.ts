import type { Command } from 'commander'
import { lines, messageLines, table } from '../format.ts'
import type { Invocation } from '../invocation.ts'
import { withProgress } from '../progress.ts'

export function addWorktreeCommands(program: Command, cli: Invocation): void {
  const { api, env } = cli
  const worktree = program.command('worktree').description("create, list, remove or reset the project's worktrees")

  worktree
    .command('create')
    .description('create a worktree, and print its folder')
    .option('--name <NAME>', 'by default a random one')
    .option('--base <REF>', 'where it starts; by default HEAD')
    .option('--start-command <CMD>', "run this in it, after the project's start command")
    .action(async (options: { name?: string; base?: string; startCommand?: string }) => {
      const { project } = await cli.open()
      const created = await withProgress(cli, project.id, ['create', 'setup'], () =>
        api.worktrees.create({ ...options, projectId: project.id, env, wait: true }),
      )
      if (created.message) cli.note(lines(messageLines(created.message)))
      if (created.setup === 'untrusted') cli.note("The project's own start command did not run. See `pleach trust`.")
      cli.answer(created, lines(created.directory))
    })

  worktree
    .command('list')
    .description('list the worktrees')
    .action(async () => {
      const found = await api.worktrees.list({ projectId: (await cli.open()).project.id })
      const rows = found.map(({ name, status, branch, directory }) => [name, status, branch ?? '(detached)', directory])
      cli.answer(found, table(rows) || 'No worktrees.')
    })

  worktree
    .command('remove')
    .description('save a worktree, then remove it')
    .argument('<DIRECTORY>', "the worktree's folder, or its name")
    .action(async (named: string) => {
      const { projectId, ...input } = await targetOf(cli, named)
      const { operationId } = await withProgress(cli, projectId, ['remove'], () => api.worktrees.remove(input))
      cli.answer({ operationId }, lines(`Removed ${input.directory}. \`pleach undo ${operationId}\` brings it back.`))
    })

  worktree
    .command('reset')
    .description('save a worktree, then reset it to its base branch')
    .argument('<DIRECTORY>', "the worktree's folder, or its name")
    .action(async (named: string) => {
      const { projectId, ...input } = await targetOf(cli, named)
      const { operationId } = await withProgress(cli, projectId, ['reset', 'write', 'setup'], () =>
        api.worktrees.reset({ ...input, env, wait: true }),
      )
      const text = `Reset ${input.directory}. \`pleach undo ${operationId}\` brings its work back.`
      cli.answer({ operationId }, lines(text))
    })
}

async function targetOf(
  cli: Invocation,
  named: string,
): Promise<Record<'projectId' | 'directory' | 'askedFrom', string>> {
  const { project, workspace } = await cli.open()
  const worktrees = await cli.api.worktrees.list({ projectId: project.id })
  const path = cli.path.resolve(cli.directory, named)
  const namesakes = worktrees.filter(({ name }) => name === named)
  const isName = namesakes.length === 1 && !worktrees.some(({ directory }) => directory === path)
  return { projectId: project.id, directory: (isName && namesakes[0]?.directory) || path, askedFrom: workspace.id }
}
