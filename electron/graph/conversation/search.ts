import type { Api } from '../../../shared/contract/index.ts'
import type { Db } from '../../db/database.ts'

const lead = 40
const excerptLength = 160

type Match = Awaited<ReturnType<Api['sessions']['search']>>[number]

export function searchSessions(db: Db, query: string): Match[] {
  const words = query.normalize().match(/[^\s\0]+/g)
  if (!words) return []
  const match = (sessionId: string, branchId: string, commitId: string, excerpt: string): Match => {
    const { projectId, title } = db.sessions.get(sessionId)
    return { project: db.projects.get(projectId), sessionId, sessionTitle: title, branchId, commitId, excerpt }
  }
  const said = db.search.find(words).map(({ commitId, text }) => {
    const { sessionId, branchId } = db.commits.get(commitId)
    const start = Math.max(0, text.toLowerCase().indexOf(words[0].toLowerCase()) - lead)
    const excerpt = text.slice(start, start + excerptLength).replaceAll(/\s+/g, ' ')
    return match(sessionId, branchId, commitId, `${start > 0 ? '…' : ''}${excerpt.toWellFormed()}`)
  })
  const titled = db.sessions
    .all()
    .filter(({ title }) => words.every((word) => title.normalize().toLowerCase().includes(word.toLowerCase())))
    // A title is mostly its first prompt, which is found already.
    .filter(({ id }) => !said.some(({ sessionId }) => sessionId === id))
    .map(({ id, title, mainBranchId }) => match(id, mainBranchId, db.branches.get(mainBranchId).headId ?? '', title))
  return [...titled.toReversed(), ...said]
}
