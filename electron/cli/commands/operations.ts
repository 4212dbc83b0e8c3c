import { relative, resolve, sep } from 'node:path'
import { Option, type Command } from 'commander'
import type { Choice } from '../../../shared/files.ts'
import { findBranch } from '../../../shared/find-branch.ts'
import type { Workspace } from '../../../shared/projects.ts'
import type { Outcome } from '../../../shared/sessions.ts'
import { definedVariables } from '../../system/environment.ts'
import { isWithin } from '../../system/paths.ts'
import { fileLines, lines, reasonLines, table } from '../format.ts'
import { exitStatus, type Invocation } from '../invocation.ts'

interface PlanOptions {
  readonly dryRun?: boolean
  readonly resolve?: Choice
  readonly stopRunning?: boolean
}

export function addOperationCommands(program: Command, cli: Invocation): void {
  const { api } = cli
  const planned = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .option('--dry-run', 'show what would change, and write nothing')
      .addOption(
        new Option('--resolve <CHOICE>', 'settle every conflict this way').choices(['keep', 'take', 'markers']),
      )
      .option('--stop-running', 'stop a running turn that is in the way')

  planned('revert', "take back a commit's changes")
    .argument('<ID>')
    .option('--file <PATH>', 'only this file; may be repeated', (path: string, paths?: string[]) => [
      ...(paths ?? []),
      path,
    ])
    .action(async (id: string, { file, ...options }: PlanOptions & { file?: string[] }) => {
      const here = await workspaceHere(cli, id)
      const files = file?.map((path) => (here ? relative(here.directory, resolve(cli.directory, path)) : path))
      const posixFiles = files?.map((path) => path.replaceAll(sep, '/'))
      report(cli, await api.operations.revert({ ...options, id, files: posixFiles, askedFrom: here?.id }))
    })

  planned('rewind', 'return to a commit; later turns stay as a branch')
    .argument('<ID>')
    .addOption(new Option('--only <PART>', 'rewind just this').choices(['files', 'conversation']))
    .action(async (id: string, options: PlanOptions & { only?: 'files' | 'conversation' }) => {
      report(cli, await api.operations.rewind({ ...options, id, askedFrom: (await workspaceHere(cli, id))?.id }))
    })

  planned('merge', 'merge the files and context of branches')
    .argument('<BRANCH...>', 'names or labels')
    .option('--into <BRANCH>', "the target; by default this workspace's branch")
    .addOption(new Option('--only <PART>', 'merge just this').choices(['files', 'context']))
    .action(async (branches: string[], options: PlanOptions & { into?: string; only?: 'files' | 'context' }) => {
      const { session, branch, workspaceId } = await cli.locate()
      const into =
        options.into === undefined
          ? branch.id
          : findBranch((await api.sessions.get({ sessionId: session.id })).branches, options.into).id
      const env = definedVariables(process.env)
      report(cli, await api.operations.merge({ ...options, into, branches, env, askedFrom: workspaceId }))
    })

  program
    .command('operations')
    .description("list the project's undo log, newest first")
    .action(async () => {
      const operations = await api.operations.list({ projectId: (await cli.open()).project.id })
      const rows = operations.map(({ id, kind, undone, expired, title }) => [
        id,
        kind,
        undone ? 'undone' : expired ? 'expired' : '',
        title,
      ])
      cli.answer(operations, table(rows) || 'No operations yet.')
    })

  for (const [name, description] of [
    ['undo', 'undo an operation'],
    ['redo', 'redo an undone operation'],
  ] as const) {
    planned(name, description)
      .argument('[OPERATION]', "by default this workspace's latest")
      .action(async (id: string | undefined, options: PlanOptions) => {
        report(cli, await api.operations[name]({ ...options, id, workspaceId: (await cli.open()).workspace.id }))
      })
  }
}

function report(cli: Invocation, outcome: Outcome): void {
  const { status, text, files, conflicts, skipped } = outcome
  if (status === 'conflict') cli.status = exitStatus.conflict
  cli.answer(
    outcome,
    lines(
      text,
      status !== 'conflict' && fileLines(files),
      conflicts.map(({ path, description }) => `  C ${path}: ${description}`),
      reasonLines(skipped, 'left alone'),
      status === 'preview' && 'This is a preview; nothing was written.',
      status === 'conflict' && 'To go ahead, add --resolve keep, take or markers.',
    ),
  )
}

/** The current folder's workspace, if it is in the commit's project. An id works anywhere, and opens no project. */
async function workspaceHere({ api, directory }: Invocation, commitId: string): Promise<Workspace | undefined> {
  const { sessionId } = await api.commits.get({ id: commitId })
  const [{ session }, { workspaces }] = await Promise.all([api.sessions.get({ sessionId }), api.projects.list()])
  const holding = workspaces.filter(
    (workspace) => workspace.projectId === session.projectId && isWithin(workspace.directory, directory),
  )
  return holding.toSorted((a, b) => b.directory.length - a.directory.length)[0]
}
