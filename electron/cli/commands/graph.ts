import { posix } from 'node:path'
import type { Command } from 'commander'
import type { Blame, ModelInput } from '../../../shared/contract/commits.ts'
import type { Part } from '../../../shared/messages.ts'
import type { Commit, Node } from '../../../shared/sessions.ts'
import { plainText } from '../../system/plain-text.ts'
import { changedFileLines } from '../changed-files.ts'
import { gitLines, lines, reasonLines, shortId, table } from '../format.ts'
import type { Invocation } from '../invocation.ts'

export function addGraphCommands(program: Command, cli: Invocation): void {
  const { api } = cli

  program
    .command('log')
    .description("list the session's context commits, newest first")
    .action(async () => {
      const { session } = await cli.locate()
      const nodes = (await api.sessions.graph({ sessionId: session.id })).toReversed()
      cli.answer(nodes, table(nodes.map(logRow)) || 'No turns yet.')
    })

  program
    .command('sessions')
    .description("list the project's sessions, latest first")
    .action(async () => {
      const { project } = await cli.open()
      const sessions = (await api.sessions.list()).filter((session) => session.projectId === project.id)
      const rows = sessions.map(({ id, activity, title }) => [id, activity, title])
      cli.answer(sessions, table(rows) || 'No sessions yet.')
    })

  program
    .command('show <ID>')
    .description('show a commit and its diff')
    .action(async (id: string) => {
      const commit = await api.commits.get({ id })
      const diff = commit.expired || commit.imported ? '' : await api.review.patch({ id: commit.id })
      cli.answer({ ...commit, diff }, describeCommit(commit, await changedFileLines(api, commit), diff))
    })

  program
    .command('blame <FILE>')
    .description('show the turn that wrote each line')
    .action(async (file: string) => {
      const { branch, subfolder } = await cli.locate()
      const fromHere = cli.pathFrom(cli.directory, file)
      const blame = await api.review.blameFile({ branchId: branch.id, path: posix.join(subfolder, fromHere) })
      cli.answer(blame.lines, describeBlame(blame))
    })

  program
    .command('context <ID>')
    .description("show the model's input at a commit")
    .action(async (id: string) => {
      const input = await api.commits.context({ id })
      cli.answer(input, describeInput(input))
    })
}

function logRow({ id, parentIds, kind, branch, status, reverted, imported, title }: Node): string[] {
  const state = reverted ? 'reverted' : imported ? 'no backups' : status
  return [shortId(id), kind, state, branch, parentIds.map(shortId).join(' '), title]
}

function describeBlame({ lines: blamed, turns }: Blame): string {
  const width = String(blamed.length).length
  const rows = blamed.map(
    ({ id, line, text }) => `${shortId(id ?? '-').padEnd(8)}  ${String(line).padStart(width)}  ${text}`,
  )
  const legend = table(turns.map(({ id, branch, title }) => [shortId(id), branch, title]))
  return [rows.join('\n'), legend].filter(Boolean).join('\n\n')
}

function describeCommit(commit: Commit, files: readonly string[], diff: string): string {
  const heading = lines(
    `${commit.kind} ${commit.id} on ${commit.branch}: ${commit.reverted ? 'reverted' : commit.status}`,
    commit.parentIds.length > 0 && `parents ${commit.parentIds.map(shortId).join(' ')}`,
    `date ${new Date(commit.createdAt).toISOString()}`,
    commit.model && `model ${commit.model}`,
    commit.expired && 'Its backups have expired, so there is no diff.',
    commit.imported === true && 'It was taken outside Pleach, so it has no backups and no diff.',
  )
  const changes = lines(files, gitLines(commit.git), reasonLines(commit.uncovered, 'cannot be reverted'))
  const sections = [
    heading,
    prefixed('> ', commit.prompt),
    prefixed('    ', commit.text),
    prefixed('    ', commit.error ?? ''),
    changes,
    diff,
  ]
  return sections
    .map((section) => section.trimEnd())
    .filter(Boolean)
    .join('\n\n')
}

/** Sets free text apart from the list of files and the diff. */
function prefixed(prefix: string, text: string): string {
  return plainText(text).replace(/^(?=.)/gm, prefix)
}

function describeInput(input: ModelInput): string {
  if (!input.inspectable) return 'This agent keeps its own context, which Pleach cannot see.'
  const messages = input.messages.map(({ commitId, message }) =>
    [
      `[${message.role}, ${shortId(commitId)}]`,
      ...(message.role === 'user' ? [message.text] : message.parts.map(describePart).filter(Boolean)),
    ].join('\n'),
  )
  const tools = input.tools.map((tool) => tool.name).join(', ')
  const size = `About ${input.estimatedTokens} tokens.`
  return [`[system]\n${input.system}`, `[tools]\n${tools}`, ...messages, size].join('\n\n')
}

function describePart(part: Part): string {
  if (part.type === 'tool') return `${part.name} ${JSON.stringify(part.input)}\n${part.output}`
  return part.type === 'text' || part.type === 'reasoning' ? part.text : ''
}
