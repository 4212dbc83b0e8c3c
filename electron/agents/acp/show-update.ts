import { resolve } from 'node:path'
import type * as acp from '@agentclientprotocol/sdk'
import { attempt, compact } from 'es-toolkit'
import { z } from 'zod'
import { realPathOf, workspacePath } from '../builtin/tools/paths.ts'
import type { AcpTurn } from './current-turn.ts'
import type { LentServer } from './lent-server.ts'
import { writtenBy } from './updates.ts'

/** opencode reports its to-do list only as a call. */
const Todos = z.object({
  todos: z.array(
    z.object({ content: z.string(), status: z.enum(['pending', 'in_progress', 'completed']).catch('completed') }),
  ),
})

/** Adds to the reply what an update says of the turn. */
export function showUpdate(turn: AcpTurn, update: acp.SessionUpdate, lent: LentServer): void {
  const { reply } = turn
  switch (update.sessionUpdate) {
    case 'agent_message_chunk':
      return reply.chunk('text', update)
    case 'agent_thought_chunk':
      return reply.chunk('reasoning', update)
    case 'tool_call':
      turn.spending.noteWork()
      return showCall(turn, update, lent)
    case 'tool_call_update':
      // One of a call that an earlier turn left running has nowhere to go.
      return update.title || update.rawInput || reply.knownOf(update.toolCallId)
        ? showCall(turn, update, lent)
        : undefined
    case 'plan':
      return reply.plan(update)
    case 'notice':
      return reply.notice(compact([update.title, update.description]).join('\n'))
    default:
    // The rest are echoes of the prompt, titles, or need a capability that Pleach does not claim.
  }
}

function showCall(turn: AcpTurn, update: acp.ToolCallUpdate, lent: LentServer): void {
  const { echoes, reply } = turn
  const isTodo = turn.job.agent.id === 'opencode' && update.title === 'todowrite'
  if (isTodo || lent.isEcho(update)) echoes.add(update.toolCallId)
  const todos = isTodo && Todos.safeParse(update.rawInput).data?.todos
  if (todos) reply.plan({ entries: todos })
  if (!echoes.has(update.toolCallId)) reportWrites(turn, writtenBy(reply.call(update)))
}

function reportWrites({ host, root, cwd }: AcpTurn, paths: readonly string[]): void {
  // A path that cannot be followed is no evidence.
  const real = paths.flatMap((path) => attempt(() => realPathOf(resolve(cwd, path)))[1] ?? [])
  if (real.length > 0)
    host.wrote(
      'turn',
      real.map((path) => workspacePath(root, path)),
    )
}
