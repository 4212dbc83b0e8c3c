import { z } from 'zod'
import type { SetupItem } from '../setup-items.ts'
import { call, callerEnvironment, ofWorkspace } from './call.ts'

const Item: z.ZodType<SetupItem> = z.object({
  kind: z.enum(['instructions', 'skill', 'command', 'sub-agent', 'deny-rule', 'other']),
  name: z.string(),
  file: z.string().describe("Relative to the project, or from `~` for one of the user's own"),
  loaded: z.boolean(),
  description: z.string(),
  note: z.string().describe('Why it is not loaded, or what of it is not supported'),
})

export const SlashCommand = z.object({
  name: z.string().describe('Without the slash'),
  hint: z.string().describe('The arguments that it takes'),
  description: z.string(),
  server: z.string().optional().describe('The MCP server whose prompt it is. Such a name has no short form.'),
})
export type SlashCommand = z.infer<typeof SlashCommand>

const where = ofWorkspace.extend({
  branchId: z.string().optional().describe('As a turn of this branch would have it'),
  subfolder: z.string().optional().describe("The working folder; by default the session's own, or the root"),
  env: callerEnvironment,
})

export const setup = {
  list: call(
    "The instructions, skills, commands, sub-agent definitions and deny rules in a workspace's and the user's files",
    where,
    z.array(Item),
  ),
  commands: call('The slash commands that a prompt can start with', where, z.array(SlashCommand)),
}
