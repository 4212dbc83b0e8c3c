import { isAbsolute, relative, sep } from 'node:path'
import { maxBy, uniqBy } from 'es-toolkit'
import { builtInAgent } from '../../../shared/built-in-agent.ts'
import type { Conversation, ConversationList, ConversationScope } from '../../../shared/contract/conversations.ts'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import type { AgentLaunch } from '../../agents/acp/connection.ts'
import { listKept, type KeptSession } from '../../agents/acp/history.ts'
import { acpAgent, listAgents } from '../../agents/acp/presets.ts'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { ownedByHost } from '../../processes/owner.ts'
import { isWithin, realOrSame } from '../../system/paths.ts'
import type { Uses } from '../needs.ts'
import { titleOf } from '../runner.ts'

export type ListNeeds = Uses<'db' | 'home' | 'settings' | 'environment' | 'leaving'>

/** It starts outside the project, whose settings and plug-ins a mere list must not load. */
export async function launchOf(needs: ListNeeds, agentId: string, scope: ConversationScope): Promise<AgentLaunch> {
  const { db, home, settings, environment } = needs
  const { directory: root } = db.projects.get(scope.projectId)
  const env = await environment(scope.env)
  return { agent: acpAgent(settings(), agentId), root, cwd: home.root, env, owner: ownedByHost(db) }
}

/** The conversations that are not in Pleach yet, or have gone on outside it since. */
export async function listConversations(
  needs: ListNeeds,
  scope: ConversationScope,
  signal?: AbortSignal,
): Promise<ConversationList> {
  const { conversations, problems } = await allConversations(needs, scope, signal)
  return { conversations: conversations.filter((it) => isOffered(needs.db, it)), problems }
}

export function isOffered(db: Db, { id, updatedAt }: Conversation): boolean {
  const isTaken = db.sessions.continuing(id).some(({ continues }) => (continues?.updatedAt ?? 0) >= (updatedAt ?? 0))
  return !isTaken && !db.agentSessions.has(id)
}

/** One agent's failure hides no other's conversations. */
export async function allConversations(
  needs: ListNeeds,
  scope: ConversationScope,
  signal?: AbortSignal,
): Promise<ConversationList> {
  const { db, leaving } = needs
  const project = db.projects.get(scope.projectId)
  const workspaces = db.workspaces.list(project.id).filter(({ status }) => status === 'ready')
  const problems: string[] = []
  const ask = async (agentId: string): Promise<Conversation[]> => {
    const launch = await launchOf(needs, agentId, scope)
    const kept = await listKept(launch, project.directory, AbortSignal.any([leaving, signal ?? leaving]))
    if (kept?.isWhole === false) problems.push(`${launch.agent.name} has too many conversations to list the oldest.`)
    const sessions = uniqBy(kept?.sessions ?? [], ({ sessionId }) => sessionId)
    return sessions.flatMap((session) => placed(agentId, session, workspaces))
  }
  const orProblem = (agentId: string): Promise<Conversation[]> =>
    ask(agentId).catch((error: unknown) => {
      problems.push(messageOf(error))
      return []
    })
  if (scope.agent === builtInAgent)
    throw new PleachError('InvalidInputError', "The built-in agent's conversations are Pleach's sessions.")
  const asked = scope.agent ? [ask(scope.agent)] : (await installedAgents(needs, scope)).map(orProblem)
  const conversations = (await Promise.all(asked)).flat().toSorted((a, b) => (b.updatedAt ?? 0) - (a.updatedAt ?? 0))
  return { conversations, problems }
}

async function installedAgents({ settings, environment }: ListNeeds, { env }: ConversationScope): Promise<string[]> {
  const agents = await listAgents(settings(), await environment(env))
  return agents.filter(({ id, installed }) => installed && id !== builtInAgent).map(({ id }) => id)
}

/** A worktree may lie inside the checkout, so the nearest workspace has it. */
function placed(agent: string, session: KeptSession, workspaces: readonly WorkspaceRecord[]): Conversation[] {
  if (!isAbsolute(session.cwd)) return []
  const cwd = realOrSame(session.cwd)
  const around = workspaces.filter(({ directory }) => isWithin(directory, cwd))
  const workspace = maxBy(around, ({ directory }) => directory.length)
  if (!workspace) return []
  const subfolder = relative(workspace.directory, cwd).replaceAll(sep, '/')
  const title = titleOf(session.title?.trim() || 'Untitled')
  const updatedAt = Date.parse(session.updatedAt ?? '') || null
  return [{ id: session.sessionId, agent, title, workspaceId: workspace.id, subfolder, updatedAt }]
}
