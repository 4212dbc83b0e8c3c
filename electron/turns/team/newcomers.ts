import { builtInAgent } from '../../../shared/built-in-agent.ts'
import { PleachError } from '../../../shared/errors.ts'
import { listAgents } from '../../agents/acp/presets.ts'
import type { Message } from '../message.ts'
import type { Uses } from '../needs.ts'

/** The name of the agent that a lead wants, if the user has to allow it first. */
export async function newAgentName(
  { db, settings }: Uses<'db' | 'settings'>,
  { runner, input }: Message,
  id: string,
): Promise<string | null> {
  if (id === runner.agent || id === builtInAgent) return null
  const installed = (await listAgents(settings(), runner.env)).filter((agent) => agent.installed)
  const wanted = installed.find((agent) => agent.id === id)
  const ids = installed.map((agent) => agent.id).join(', ')
  if (!wanted) throw new PleachError('NotFoundError', `No agent "${id}" is installed. These are: ${ids}.`)
  const { sessionId } = db.branches.get(input.branchId)
  return db.branches.of(sessionId).some(({ agent }) => agent === id) ? null : wanted.name
}
