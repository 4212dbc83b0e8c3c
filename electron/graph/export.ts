import type { Branch, Commit, Session } from '../../shared/sessions.ts'
import { toJson } from '../system/plain-text.ts'

export async function exportSession(
  whole: { session: Session; branches: Branch[]; commits: Commit[] },
  format: 'markdown' | 'json',
): Promise<{ fileName: string; text: string }> {
  const name = whole.session.title.replaceAll(/[^\p{L}\p{N}]+/gu, '-').replaceAll(/^-|-$/g, '') || 'session'
  if (format === 'json') return { fileName: `${name}.json`, text: `${toJson(whole, 2)}\n` }
  const { sessionAsMarkdown } = await import('./markdown.ts')
  return { fileName: `${name}.md`, text: sessionAsMarkdown(whole.session, whole.branches, whole.commits) }
}
