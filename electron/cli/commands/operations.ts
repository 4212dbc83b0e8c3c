import { Option, type Command } from 'commander'
import type { CheckState } from '../../../shared/checks.ts'
import type { Api } from '../../../shared/contract/index.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { Choice, Resolution } from '../../../shared/files.ts'
import type { Workspace } from '../../../shared/projects.ts'
import { foldRenames } from '../../../shared/renames.ts'
import type { Operation, Outcome } from '../../../shared/sessions.ts'
import { isWithin } from '../../system/paths.ts'
import { fileLines, gitLines, lines, messageLines, outputOf, reasonLines, table } from '../format.ts'
import { exitStatus, type Invocation } from '../invocation.ts'
import { withProgress } from '../progress.ts'
import { branchNamed } from './branches.ts'

interface PlanOptions {
  readonly dryRun?: boolean
  readonly plan?: string
  readonly resolve?: Choice
  readonly stopRunning?: boolean
  readonly unsure?: 'take' | 'keep'
  readonly keep?: string[]
}

interface MergeOptions extends PlanOptions {
  readonly into?: string
  readonly only?: 'files' | 'context'
  readonly withIgnored?: string[]
  readonly check?: boolean
  readonly regenerateLocks?: boolean
}

export function addOperationCommands(program: Command, cli: Invocation): void {
  const { api } = cli
  const planned = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .option('--dry-run', 'show what would change, and write nothing')
      .option('--plan <PLAN>', 'write only if this plan of a --dry-run still holds')
      .addOption(
        new Option('--resolve <CHOICE>', 'settle every conflict this way').choices(['keep', 'take', 'markers']),
      )
      .option('--stop-running', 'stop a running turn that is in the way')
  const takingBack = (name: string, description: string): Command =>
    planned(name, description)
      .addOption(
        new Option('--unsure <CHOICE>', 'take back the changes that may be yours, or keep them').choices([
          'take',
          'keep',
        ]),
      )
      .option('--keep <PATH>', 'keep this one of them, and take back the rest; may be repeated', collect)
  const inWorkspace = (here: Workspace | undefined, paths?: string[]): string[] | undefined =>
    paths?.map((path) => (here ? cli.pathFrom(here.directory, path) : path.replaceAll(cli.path.sep, '/')))
  const choices = (here: Workspace | undefined, { unsure, keep }: PlanOptions): PlanOptions => ({
    unsure: unsure ?? (keep && 'take'),
    keep: inWorkspace(here, keep),
  })

  takingBack('revert <ID>', "take back a commit's changes")
    .option('--file <PATH>', 'only this file; may be repeated', collect)
    .action(async (id: string, { file, ...options }: PlanOptions & { file?: string[] }) => {
      const { projectId, here } = await placeOf(cli, id)
      const input = { ...options, ...choices(here, options), id, files: inWorkspace(here, file), askedFrom: here?.id }
      await perform(cli, projectId, () => api.operations.revert(input))
    })

  takingBack('rewind <ID>', 'return to a commit; later turns stay as a branch')
    .addOption(new Option('--only <PART>', 'rewind just this').choices(['files', 'conversation']))
    .action(async (id: string, options: PlanOptions & { only?: 'files' | 'conversation' }) => {
      const { projectId, here } = await placeOf(cli, id)
      const input = { ...options, ...choices(here, options), id, askedFrom: here?.id }
      await perform(cli, projectId, () => api.operations.rewind(input))
    })

  planned('merge', 'merge the files and context of branches')
    .argument('<BRANCH...>', 'names or labels')
    .option('--into <BRANCH>', "the target; by default this workspace's branch")
    .addOption(new Option('--only <PART>', 'merge just this').choices(['files', 'context']))
    .option('--with-ignored <PATH>', 'bring this ignored file or folder too, or with . all; may be repeated', collect)
    .option('--check', "write only if the merged files pass the project's check")
    .option('--regenerate-locks', 'have each lock file that conflicts written anew by its tool')
    .action(async (branches: string[], { regenerateLocks, ...options }: MergeOptions) => {
      const { session, branch, workspaceId } = await cli.locate()
      const { id: into } = options.into === undefined ? branch : await branchNamed(cli, session.id, options.into)
      const request = { ...options, into, branches, env: cli.env, askedFrom: workspaceId }
      await perform(cli, session.projectId, async () =>
        api.operations.merge(regenerateLocks ? await withNewLockFiles(cli, request) : request),
      )
    })

  program
    .command('operations')
    .description("list the project's undo log, newest first")
    .action(async () => {
      const operations = await api.operations.list({ projectId: (await cli.open()).project.id })
      cli.answer(operations, table(operations.map(operationRow)) || 'No operations yet.')
    })

  for (const [name, description] of [
    ['undo', 'undo an operation'],
    ['redo', 'redo an undone operation'],
  ] as const) {
    takingBack(name, description)
      .argument('[OPERATION]', "by default this workspace's latest")
      .action(async (id: string | undefined, options: PlanOptions) => {
        const { project, workspace } = await cli.open()
        const branchId = cli.sessionId && id === undefined ? (await cli.locate()).branch.id : undefined
        const input = { ...options, ...choices(workspace, options), id, branchId, workspaceId: workspace.id }
        await perform(cli, project.id, () => api.operations[name](input))
      })
  }
}

type MergeRequest = Parameters<Api['operations']['merge']>[0]

/** The request, with each lock file that conflicts resolved by its tool, and tied to the plan for which that was done. */
async function withNewLockFiles({ api }: Invocation, request: MergeRequest): Promise<MergeRequest> {
  const { status, plan, conflicts } = await api.operations.merge({ ...request, resolve: undefined, dryRun: true })
  if (status !== 'conflict') return request
  const resolutions: Record<string, Resolution> = {}
  for (const { path } of conflicts.filter(({ regenerateWith }) => regenerateWith)) {
    const { command, output, blob } = await api.operations.regenerateLockFile({ ...request, path })
    if (blob === null)
      throw new PleachError(
        'RefusedError',
        `Cannot regenerate ${path}, so nothing was written. \`${command}\` failed:\n${output}`,
      )
    resolutions[path] = { blob }
  }
  return { ...request, plan, resolutions }
}

function collect(value: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), value]
}

function operationRow({ id, kind, undone, setAside, expired, title }: Operation): string[] {
  const state = Object.entries({ undone, 'set aside': setAside, expired }).find(([, holds]) => holds)
  return [id, kind, state?.[0] ?? '', title]
}

async function perform(
  cli: Invocation,
  projectId: string,
  operation: () => Promise<Outcome & { check?: CheckState }>,
): Promise<void> {
  const outcome = await withProgress(cli, projectId, ['write', 'reset', 'remove', 'restore'], operation)
  const { id, status, plan, text, files, conflicts, unsure, stops, skipped } = outcome
  if (status === 'conflict' || status === 'stale') cli.status = exitStatus.conflict
  const hasFailed = status === 'check-failed'
  if (hasFailed) cli.status = exitStatus.failed
  cli.answer(
    outcome,
    (hasFailed && outcome.check ? outputOf(outcome.check) : '') +
      lines(
        status === 'stale' && 'The plan has changed since its preview, so nothing was written. This is the new one:',
        messageLines(text),
        status !== 'conflict' && !hasFailed && fileLines(foldRenames(files)),
        gitLines(outcome.git),
        conflicts.map(({ path, description }) => `  C ${path}: ${description}`),
        status !== 'applied' && unsure.map((path) => `  ? ${path}`),
        stops.map((command) => `  ${status === 'applied' ? 'Stopped' : 'This stops'}: ${command}`),
        reasonLines(skipped, 'left alone'),
        status === 'applied' && id === null && 'Nothing was written, so there is nothing to undo.',
        status === 'preview' && 'This is a preview; nothing was written.',
        (status === 'preview' || status === 'stale') && `To write only this, use --plan ${plan}`,
        status === 'conflict' && conflicts.length > 0 && 'To go ahead, add --resolve keep, take or markers.',
        status === 'conflict' &&
          unsure.length > 0 &&
          'A change marked ? may be yours. Add --unsure take to take all back, --keep PATH to keep some, or --unsure keep.',
        conflicts.some(({ regenerateWith }) => regenerateWith) &&
          'To have lock files written anew, add --regenerate-locks.',
      ),
  )
}

/** A commit's project, and the current folder's workspace if it is in it. An id works anywhere, and opens no project. */
export async function placeOf(
  { api, directory }: Invocation,
  commitId: string,
): Promise<{ projectId: string; here?: Workspace }> {
  const { sessionId } = await api.commits.get({ id: commitId })
  const [{ session }, { workspaces }] = await Promise.all([api.sessions.get({ sessionId }), api.projects.list()])
  const { projectId } = session
  const holding = workspaces.filter((each) => each.projectId === projectId && isWithin(each.directory, directory))
  return { projectId, here: holding.toSorted((a, b) => b.directory.length - a.directory.length)[0] }
}
