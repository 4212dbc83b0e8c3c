import { attempt, upperFirst } from 'es-toolkit'
import type { McpServerInfo } from '../../../shared/contract/mcp.ts'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { awaitsConsent, consentFor } from '../../agents/mcp/agents-work.ts'
import { isSwitch, settingsFile, type Definition } from '../../agents/mcp/definitions.ts'
import { describeServer } from '../../agents/mcp/describe.ts'
import { parseEntry, placedIn } from '../../agents/mcp/entry.ts'
import { completeArgument, serverNamedBy } from '../../agents/mcp/prompts.ts'
import { secretsIn } from '../../agents/mcp/secrets.ts'
import type { Server } from '../../agents/mcp/server.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { unlessAborted } from '../../system/abort.ts'
import type { Variables } from '../../system/environment.ts'
import type { HostContext } from '../compose.ts'
import { handle } from '../implementer.ts'

interface Where {
  readonly workspaceId: string
  readonly env?: Variables
}

async function placeOf(context: HostContext, where: Where): Promise<{ record: WorkspaceRecord; env: Variables }> {
  const workspace = context.workspaces.get(where.workspaceId)
  await context.mcpServers.review(workspace.id)
  return { record: workspace.record, env: workspace.variables(await context.environment(where.env)) }
}

async function serverOf(context: HostContext, input: Where & { name: string }): Promise<Server> {
  const { record, env } = await placeOf(context, input)
  if (record.status !== 'ready')
    throw new PleachError('BusyError', `${record.name} is not ready, so no server can start in it.`)
  return context.mcpServers.named(record, input.name, env)
}

/** What a server prints as it fails may be what it read. */
async function masked<Value>({ agents }: HostContext, server: Server, value: Value): Promise<Value> {
  const { record, env } = server.plan
  return server.masked(value, await secretsIn(record.directory, agents.keys, env)())
}

async function describe(context: HostContext, server: Server): Promise<McpServerInfo> {
  const { definition, record, env } = server.plan
  const info = describeServer(definition, server, { root: record.directory, env, grants: context.mcpServers.grants })
  const shown = server.problem ? { ...info, note: await masked(context, server, info.note) } : info
  return withConsent(context, record, definition, shown)
}

/** One that runs already goes on without it. */
function withConsent(
  { db }: HostContext,
  record: WorkspaceRecord,
  definition: Definition,
  info: McpServerInfo,
): McpServerInfo {
  const isDown = ['stopped', 'failed'].includes(info.state) && db.projects.get(record.projectId).trusted
  const waits = isDown && consentFor(db, record, definition)
  return waits ? { ...info, state: 'untrusted', note: upperFirst(awaitsConsent) } : info
}

export const mcp = handle('mcp', {
  async list(context, input) {
    const { mcpServers } = context
    const { record, env } = await placeOf(context, input)
    const { definitions, problems } = await mcpServers.definitions(record, env)
    const servers = definitions.map(async (definition) => {
      const server = definition.unused ? undefined : mcpServers.of(record).find(({ name }) => name === definition.name)
      if (server) return describe(context, server)
      const place = { root: record.directory, env, grants: mcpServers.grants }
      return withConsent(context, record, definition, describeServer(definition, server, place))
    })
    return { servers: await Promise.all(servers), problems }
  },
  async log(context, input) {
    const { record, env } = await placeOf(context, input)
    const server = context.mcpServers.of(record).find(({ name }) => name === input.name)
    if (server) return masked(context, server, server.log)
    if ((await context.mcpServers.definitions(record, env)).definitions.some(({ name }) => name === input.name))
      return ''
    throw new PleachError('NotFoundError', `There is no MCP server "${input.name}". "pleach mcp" lists them.`)
  },
  async restart(context, input, signal) {
    const server = await serverOf(context, input)
    await server.stop('the user restarted it.')
    if (server.remote) context.mcpServers.grants.readAgain(server.remote.server)
    await unlessAborted(server.start(), signal)
    return describe(context, server)
  },
  signIn: async (context, input) => ({ url: await context.mcpServers.signIns.begin(await serverOf(context, input)) }),
  async finishSignIn(context, input, signal) {
    const server = await serverOf(context, input)
    await context.mcpServers.signIns.finish(server, input.redirect, signal)
    await unlessAborted(server.start(), signal)
    return describe(context, server)
  },
  signOut: async (context, input) => context.mcpServers.signIns.signOut(await serverOf(context, input)),
  add(context, { name, server }) {
    const known = context.settings().mcpServers[name]
    if (known && !isSwitch(known))
      throw new PleachError(
        'InvalidInputError',
        `Your settings have an MCP server "${name}". Remove it, or choose another name.`,
      )
    if (!/^\w[\w-]*$/.test(name))
      throw new PleachError('InvalidInputError', 'The name of an MCP server has only letters, digits, "-" and "_".')
    if (name.toLowerCase() === 'pleach')
      throw new PleachError('InvalidInputError', `The name "${name}" is that of Pleach's own tools. Choose another.`)
    const [error] = attempt(() => {
      const parsed = parseEntry(server, settingsFile)
      if (parsed.type !== 'stdio' && !parsed.url.includes('${')) placedIn(parsed, '')
    })
    if (error) throw new PleachError('InvalidInputError', `Cannot add "${name}": ${messageOf(error)}`)
    context.settingsFile.set(['mcpServers', name], server)
  },
  remove(context, { name }) {
    if (!Object.hasOwn(context.settings().mcpServers, name))
      throw new PleachError(
        'NotFoundError',
        `Your settings have no MCP server "${name}". One in another file can be turned off.`,
      )
    context.settingsFile.set(['mcpServers', name], undefined)
    return context.mcpServers.review()
  },
  setEnabled(context, { name, enabled }) {
    const entry = context.settings().mcpServers[name]
    if (!enabled) context.settingsFile.set(['mcpServers', name, 'disabled'], true)
    else if (entry) context.settingsFile.set(['mcpServers', name, ...(isSwitch(entry) ? [] : ['disabled'])], undefined)
    return context.mcpServers.review()
  },
  complete({ db, mcpServers }, { workspaceId, text }) {
    const server = serverNamedBy(text, mcpServers.of(db.workspaces.get(workspaceId)))
    return server ? completeArgument(text, server) : []
  },
})
