import type { Command } from 'commander'
import { findBranch } from '../../../shared/find-branch.ts'
import type { Branch } from '../../../shared/sessions.ts'
import { lines, table } from '../format.ts'
import type { Invocation } from '../invocation.ts'
import { withProgress } from '../progress.ts'

export function addBranchCommands(program: Command, cli: Invocation): void {
  const { api } = cli

  program
    .command('branches')
    .description("list the session's branches")
    .action(async () => {
      const { branches } = await api.sessions.get({ sessionId: (await cli.locate()).session.id })
      cli.answer(branches, table(branches.map(({ name, kind, status, label }) => [name, kind, status, label])))
    })

  program
    .command('fork <ID>')
    .description("start a branch with a commit's files and conversation")
    .option('--label <LABEL>', 'a name for the branch')
    .action(async (commitId: string, { label }: { label?: string }) => {
      const fork = await api.branches.fork({ commitId, label })
      cli.answer(fork, lines(`Forked as ${fork.branch}, in ${fork.directory}`))
    })

  for (const [name, description, done] of [
    ['discard', 'stop a branch, then save and remove its worktree', 'Discarded'],
    ['restore', 'bring back a discarded branch and its worktree', 'Restored'],
    ['keep', 'discard the other attempts of a Best of N', 'Kept only'],
  ] as const) {
    program
      .command(name)
      .description(description)
      .argument('<BRANCH>', 'a name or a label')
      .action(async (named: string) => {
        const { session } = await cli.locate()
        const { id: branchId, label } = await branchNamed(cli, session.id, named)
        const { operationId } = await withProgress(cli, session.projectId, ['remove', 'restore'], () =>
          api.branches[name]({ branchId }),
        )
        const text = `${done} ${label}. \`pleach undo ${operationId}\` takes that back.`
        cli.answer({ operationId }, operationId ? lines(text) : 'Nothing changed.')
      })
  }
}

export async function branchNamed({ api }: Invocation, sessionId: string, name: string): Promise<Branch> {
  return findBranch((await api.sessions.get({ sessionId })).branches, name)
}
