import { z } from 'zod'
import { mcpSources, mcpStates, type McpState } from '../mcp.ts'
import { call, callerEnvironment, done, ofWorkspace } from './call.ts'
import { SlashCommand } from './setup.ts'

export const McpServerInfo = z.object({
  name: z.string(),
  source: z.enum(mcpSources),
  file: z.string(),
  target: z.string().describe('Its command or its address, without credentials'),
  state: z.enum(Object.keys(mcpStates) as McpState[]),
  note: z.string().describe('Why it is in that state, or what else to know'),
  canSwitch: z.boolean().describe('Whether `mcp.setEnabled` would change its state'),
  signIn: z
    .enum(['possible', 'keychain', 'memory'])
    .nullable()
    .describe('Where its tokens are kept, once the user has signed in. Null for a server that takes no sign-in.'),
  instructions: z.string(),
  tools: z.array(z.object({ name: z.string(), description: z.string() })),
  prompts: z.array(SlashCommand),
  hasResources: z.boolean(),
})
export type McpServerInfo = z.infer<typeof McpServerInfo>

const where = ofWorkspace.extend({ env: callerEnvironment })
const named = z.object({ name: z.string().min(1) })
const ofServer = where.extend(named.shape)

export const mcp = {
  list: call(
    "A workspace's MCP servers and the user's own, each with its state and what it offers. It starts none.",
    where,
    z.object({ servers: z.array(McpServerInfo), problems: z.array(z.string()) }),
  ),
  log: call('The end of what a server has printed, and of what Pleach did with it', ofServer, z.string()),
  restart: call('Starts a server anew, and answers once it runs or has failed', ofServer, McpServerInfo),
  signIn: call(
    'Begins a sign-in with OAuth, and answers with the address to open in a browser',
    ofServer,
    z.object({ url: z.string() }),
  ),
  finishSignIn: call(
    'Waits for the browser to come back, and connects. To give up the call gives up the sign-in.',
    ofServer.extend({
      redirect: z.string().optional().describe('Where the browser was sent, if it is on another machine'),
    }),
    McpServerInfo,
  ),
  signOut: call("Forgets a server's tokens", ofServer, done),
  add: call(
    "Adds a server to the user's settings, for every project",
    named.extend({ server: z.record(z.string(), z.unknown()).describe('An entry as in `.mcp.json`') }),
    done,
  ),
  remove: call("Takes a server out of the user's settings", named, done),
  setEnabled: call(
    'Turns the servers of this name on or off, in every project',
    named.extend({ enabled: z.boolean() }),
    done,
  ),
  complete: call(
    "A running server's suggestions for the argument with which `text`, the slash command of one of its prompts, ends",
    ofWorkspace.extend({ text: z.string() }),
    z.array(z.string()),
  ),
}
