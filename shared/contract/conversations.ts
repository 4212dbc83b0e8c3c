import { z } from 'zod'
import { Session } from '../sessions.ts'
import { call, callerEnvironment, ofProject } from './call.ts'

/** A conversation that another agent has had in a project, outside Pleach. */
export const Conversation = z.object({
  id: z.string().describe("The agent's own"),
  agent: z.string(),
  title: z.string(),
  workspaceId: z.string(),
  subfolder: z.string(),
  updatedAt: z.number().nullable(),
})
export type Conversation = z.infer<typeof Conversation>

const ConversationScope = ofProject.extend({
  agent: z.string().optional().describe('By default every agent that is installed'),
  env: callerEnvironment,
})
export type ConversationScope = z.infer<typeof ConversationScope>

const ConversationList = z.object({
  conversations: z.array(Conversation),
  problems: z.array(z.string()).describe('Why an agent that was asked gave no list, or only part of one'),
})
export type ConversationList = z.infer<typeof ConversationList>

export const conversations = {
  list: call("Other agents' own conversations in a project, latest first", ConversationScope, ConversationList),
  continue: call(
    "Start a session with the turns of another agent's conversation, which have no backups",
    ConversationScope.extend({ id: z.string().min(1).describe('Or its unique start') }),
    Session,
  ),
}
