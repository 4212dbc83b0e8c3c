import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { uniqBy } from 'es-toolkit'
import type { Conversation, ConversationScope } from '../../../shared/contract/conversations.ts'
import { PleachError } from '../../../shared/errors.ts'
import { readKept } from '../../agents/acp/history.ts'
import type { OldTurn } from '../../agents/acp/replay.ts'
import { secretFilesAmong } from '../../agents/consent/secret-files.ts'
import { SecretWatch } from '../../agents/consent/secret-watch.ts'
import { newCommit } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import type { SessionRecord } from '../../db/sessions.ts'
import { startSession, touchSession } from '../../graph/sessions.ts'
import { Locks } from '../../system/locks.ts'
import { closeTurn } from '../close-turn.ts'
import type { Uses } from '../needs.ts'
import { titleOf } from '../runner.ts'
import { allConversations, isOffered, launchOf, type ListNeeds } from './list.ts'

type ContinueNeeds = ListNeeds & Uses<'agents' | 'files' | 'locks'>

/** By conversation, so that two requests for one make one session. */
const arrivals = new Locks()

/** Starts a session that holds a conversation's turns, and whose next turn goes on with it. */
export async function continueConversation(
  needs: ContinueNeeds,
  input: ConversationScope & { readonly id: string },
  signal?: AbortSignal,
): Promise<SessionRecord> {
  const { db, agents, leaving } = needs
  const conversation = await find(needs, input, signal)
  const { id, agent, title, subfolder } = conversation
  return arrivals.run(id, async () => {
    if (!isOffered(db, conversation)) {
      const [holder] = db.sessions.continuing(id)
      if (holder) return holder
      throw new PleachError('RefusedError', `"${title}" was started by Pleach. \`pleach sessions\` lists its sessions.`)
    }
    const launch = await launchOf(needs, agent, input)
    const { directory } = db.workspaces.get(conversation.workspaceId)
    const watch = new SecretWatch(directory, await agents.keys.secrets(launch.env), (paths) =>
      secretFilesAmong(directory, paths),
    )
    await watch.refresh()
    // As for a turn, the root stands in for a folder that is gone.
    const cwd = existsSync(join(directory, subfolder)) ? join(directory, subfolder) : directory
    const reading = { sessionId: id, cwd, secrets: watch.values, onCopy: (copy: string) => db.agentSessions.add(copy) }
    const read = await readKept(launch, reading, AbortSignal.any([leaving, signal ?? leaving]))
    if (read.turns.length === 0)
      throw new PleachError('NothingToDoError', `${launch.agent.name} has no messages in "${title}".`)
    return store(needs, conversation, read)
  })
}

async function find(
  needs: ListNeeds,
  { id, ...scope }: ConversationScope & { readonly id: string },
  signal?: AbortSignal,
): Promise<Conversation> {
  const { conversations, problems } = await allConversations(needs, scope, signal)
  const fitting = conversations.filter((it) => it.id.startsWith(id))
  const exact = fitting.filter((it) => it.id === id)
  const [only, other] = uniqBy(exact.length > 0 ? exact : fitting, (it) => it.id)
  if (other)
    throw new PleachError('InvalidInputError', `Several conversations start with "${id}". Give more of the id.`)
  if (only) return only
  const missing = `This project has no conversation "${id}". \`pleach conversations\` lists them.`
  throw new PleachError('NotFoundError', [missing, ...problems].join(' '))
}

async function store(
  { db, files, locks, settings }: ContinueNeeds,
  { id, agent, title, workspaceId, subfolder, updatedAt }: Conversation,
  { sessionId, turns }: { sessionId: string; turns: readonly OldTurn[] },
): Promise<SessionRecord> {
  const session = startSession(db, db.workspaces.get(workspaceId), subfolder)
  const branchId = session.mainBranchId
  return locks.hold(branchId, async () => {
    await files.ensureRoot(branchId).catch((error: unknown) => {
      db.sessions.delete(session.id)
      throw error
    })
    return db.transaction(() => {
      let commitId = ''
      for (const turn of turns) commitId = addOldTurn(db, branchId, agent, turn)
      db.branches.update(branchId, { agent, task: turns[0]?.prompt ?? '', acp: { agent, sessionId, commitId } })
      db.agentSessions.add(sessionId)
      touchSession(db, session.id, title, settings())
      return db.sessions.update(session.id, { continues: { id, updatedAt } })
    })
  })
}

/** Its version has the files of today, which is all that a fork from it can be given. */
function addOldTurn(db: Db, branchId: string, agent: string, { prompt, images, parts }: OldTurn): string {
  const branch = db.branches.get(branchId)
  const isBare = prompt.trim() === '' && images.length === 0
  const commit = newCommit(branch, {
    kind: 'turn',
    title: isBare ? 'Earlier work' : titleOf(prompt),
    prompt,
    narration: isBare ? 'This conversation began earlier.' : '',
    news: [],
    agent,
    imported: true,
    previewRevert: false,
    instructionsHash: null,
    reportedTokens: null,
  })
  db.commits.put(commit)
  db.messages.saveImages(commit.id, images)
  for (const [index, part] of parts.entries()) db.messages.savePart(commit.id, index, part)
  db.branches.update(branchId, { headId: commit.id })
  closeTurn(db, commit, { status: 'done', error: null, files: db.versions.get(branch.versionId), uncovered: [] })
  return commit.id
}
