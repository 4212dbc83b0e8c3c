import type { Project } from '../../../shared/projects.ts'
import { commits } from '../../db/commits.ts'
import { getProject } from '../../db/projects.ts'
import { searchText } from '../../db/search.ts'
import { sessions } from '../../db/sessions.ts'
import type { SessionsContext } from '../context.ts'

const lead = 40
const excerptLength = 160

export interface Match {
  readonly project: Project
  readonly sessionId: string
  readonly sessionTitle: string
  readonly branchId: string
  readonly commitId: string
  readonly excerpt: string
}

export function searchSessions(ctx: SessionsContext, query: string): Match[] {
  const words = query
    .normalize()
    .split(/[\s\0]+/)
    .filter(Boolean)
  if (!words[0]) return []
  const first = words[0].toLowerCase()
  return searchText(ctx.db, words).map(({ commitId, text }) => {
    const { sessionId, branchId } = commits.get(ctx.db, commitId)
    const start = Math.max(0, text.toLowerCase().indexOf(first) - lead)
    const excerpt = `${start > 0 ? '…' : ''}${text
      .slice(start, start + excerptLength)
      .replaceAll(/\s+/g, ' ')
      .toWellFormed()}`
    const { projectId, title } = sessions.get(ctx.db, sessionId)
    return { project: getProject(ctx.db, projectId), sessionId, sessionTitle: title, branchId, commitId, excerpt }
  })
}
