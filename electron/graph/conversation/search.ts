import type { Project } from '../../../shared/projects.ts'
import { branches } from '../../db/branches.ts'
import { commits } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import { getProject } from '../../db/projects.ts'
import { searchText } from '../../db/search.ts'
import { sessions } from '../../db/sessions.ts'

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

export function searchSessions(db: Db, query: string): Match[] {
  const words = query
    .normalize()
    .split(/[\s\0]+/)
    .filter(Boolean)
  if (!words[0]) return []
  const first = words[0].toLowerCase()
  const hasAll = (title: string): boolean =>
    words.every((word) => title.normalize().toLowerCase().includes(word.toLowerCase()))
  const said = searchText(db, words).map(({ commitId, text }) => {
    const { sessionId, branchId } = commits.get(db, commitId)
    const start = Math.max(0, text.toLowerCase().indexOf(first) - lead)
    const excerpt = `${start > 0 ? '…' : ''}${text
      .slice(start, start + excerptLength)
      .replaceAll(/\s+/g, ' ')
      .toWellFormed()}`
    const { projectId, title } = sessions.get(db, sessionId)
    return { project: getProject(db, projectId), sessionId, sessionTitle: title, branchId, commitId, excerpt }
  })
  // A title is mostly its first prompt, which is found already.
  const named = sessions
    .all(db)
    .filter(({ id, title }) => hasAll(title) && !said.some(({ sessionId }) => sessionId === id))
  const titles = named.toReversed().flatMap(({ id, projectId, title, mainBranchId }) => {
    const commitId = branches.get(db, mainBranchId).headId ?? ''
    return {
      project: getProject(db, projectId),
      sessionId: id,
      sessionTitle: title,
      branchId: mainBranchId,
      commitId,
      excerpt: title,
    }
  })
  return [...titles, ...said]
}
