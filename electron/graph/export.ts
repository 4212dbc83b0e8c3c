import type { Part } from '../../shared/messages.ts'
import type { Commit } from '../../shared/sessions.ts'
import { branchesOf } from '../db/branches.ts'
import { commitsOf } from '../db/commits.ts'
import { sessions } from '../db/sessions.ts'
import { listFiles } from '../operations/file-lists.ts'
import type { SessionsContext } from '../sessions/context.ts'
import { toBranch, toCommit, toSession } from '../sessions/views.ts'

export function exportSession(
  ctx: SessionsContext,
  sessionId: string,
  format: 'markdown' | 'json',
): { fileName: string; text: string } {
  const session = toSession(ctx, sessions.get(ctx.db, sessionId))
  const branches = branchesOf(ctx.db, sessionId).map((branch) => toBranch(ctx, branch))
  const commits = commitsOf(ctx.db, sessionId).map((commit) => toCommit(ctx, commit))
  const name = session.title.replaceAll(/[^\p{L}\p{N}]+/gu, '-').replaceAll(/^-|-$/g, '') || 'session'
  if (format === 'json')
    return { fileName: `${name}.json`, text: `${JSON.stringify({ session, branches, commits }, null, 2)}\n` }
  const sections = branches.flatMap((branch) => [
    `## ${branch.label}`,
    ...commits.filter((commit) => commit.branchId === branch.id && commit.kind !== 'root').flatMap(commitAsMarkdown),
  ])
  return { fileName: `${name}.md`, text: `${[`# ${session.title}`, ...sections].join('\n\n')}\n` }
}

function commitAsMarkdown(commit: Commit): string[] {
  const marks = [commit.reverted && 'reverted', commit.status !== 'done' && commit.status].filter(Boolean).join(', ')
  const body =
    commit.kind === 'turn'
      ? [commit.prompt.replaceAll(/^(?=.)/gm, '> '), ...commit.parts.map(partAsMarkdown)]
      : [commit.text, ...commit.merged.map(({ context }) => context)]
  return [
    `### ${commit.title}${marks && ` (${marks})`}`,
    ...body,
    commit.error ? `**Error:** ${commit.error}` : '',
    commit.files.length > 0 ? `Files: ${listFiles(commit.files)}` : '',
  ].filter(Boolean)
}

function partAsMarkdown(part: Part): string {
  if (part.type === 'plan')
    return part.entries.map(({ text, status }) => `- [${status === 'completed' ? 'x' : ' '}] ${text}`).join('\n')
  if (part.type === 'reasoning') return ''
  if (part.type !== 'tool') return part.text
  const text = `${part.name}: ${part.title}\n${part.output}`.trimEnd()
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2)
  const fence = '`'.repeat(longestRun + 1)
  return `${fence}\n${text}\n${fence}`
}
