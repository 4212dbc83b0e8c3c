import { messageOf } from '../../shared/errors.ts'
import { ownServersOf } from '../agents/mcp/agents-files.ts'
import type { Relay, McpCalls, McpOffer } from '../agents/mcp/calls.ts'
import { leftOut } from '../agents/mcp/config.ts'
import { isAgentsOwn, type Definition } from '../agents/mcp/definitions.ts'
import type { DoorTurn } from '../agents/mcp/doors.ts'
import { isWanted, offerOf, type Rules } from '../agents/mcp/offer.ts'
import { expandPrompt, serverNamedBy } from '../agents/mcp/prompts.ts'
import { secretsIn } from '../agents/mcp/secrets.ts'
import type { Server } from '../agents/mcp/server.ts'
import type { CommitOf } from '../db/commits.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import { unlessAborted } from '../system/abort.ts'
import type { Variables } from '../system/environment.ts'
import { isPlanning, type Message } from './message.ts'
import type { Uses } from './needs.ts'
import type { Watches } from './watches.ts'

type Needs = Uses<'db' | 'home' | 'agents' | 'mcpServers'>

interface McpTurn {
  readonly commit: CommitOf<'turn'>
  readonly message: Message
  readonly record: WorkspaceRecord
  /** The workspace's, without what belongs to this turn alone. */
  readonly env: Variables
  readonly rules: Rules
  readonly watches: Watches
  /** Aborted once the turn has ended. */
  readonly signal: AbortSignal
}

interface Opened {
  readonly offer?: McpOffer
  readonly calls?: McpCalls
  /** The prompt was a server's, so the agent's input has changed. */
  readonly hasExpanded?: boolean
}

/** What another agent's one write, its whole turn, is called. */
const wholeTurn = 'turn'

/** Gives a turn its workspace's MCP servers, and stores what a server's prompt stands for. */
export async function openMcp(needs: Needs, turn: McpTurn): Promise<Opened> {
  const { db, agents, mcpServers } = needs
  const { commit, message, record, env, rules, watches, signal } = turn
  if (message.runner.command) return {}
  const secrets = secretsIn(record.directory, agents.keys, env)
  // Nothing shows what a server's tools write, or the server itself as it starts.
  if (message.runner.model && isPlanning(db, message)) {
    const running = mcpServers.of(record).filter(({ state, name }) => state === 'ready' && isWanted(rules, name))
    return { hasExpanded: await expand(needs, turn, running, secrets) }
  }

  const { servers, problems, ofProject } = await startServers(needs, turn)
  const hasExpanded = await expand(needs, turn, servers, secrets)
  const ready = servers.filter(({ state }) => state === 'ready')
  const missing = servers.filter(({ state }) => state !== 'ready')
  const hidden = missing.length > 0 ? await secrets() : []
  for (const server of missing) {
    const slow = 'it is still starting, and joins a later turn.'
    const cause = server.state === 'starting' && !server.failedToStart ? slow : (server.problem ?? slow)
    problems.push(leftOut(server.name, server.masked(cause, hidden)))
  }

  const callerIn =
    (writeId: string): DoorTurn['callTool'] =>
    async (server, tool, input, own) => {
      await mcpServers.review(record.id)
      if (signal.aborted) throw new Error('Not run, since no turn is running to back up what it writes.')
      return watches.served(writeId, server, AbortSignal.any([signal, own]), (cut) => server.callTool(tool, input, cut))
    }
  const offer = { servers: [], lent: [], withheld: [], problems: mcpServers.untold(commit.branchId, problems) }
  if (!message.runner.model) {
    const lent = await lend(needs, turn, servers, {
      rules,
      secrets,
      callTool: callerIn(wholeTurn),
    })
    const withheld = ofProject.filter((name) => !lent.some((each) => each.name === name))
    return { hasExpanded, offer: { ...offer, lent, withheld } }
  }
  const named = (name: string): Server => ready.find((server) => server.name === name)!
  return {
    hasExpanded,
    offer: { ...offer, servers: ready.map(({ name, catalog }) => offerOf(name, catalog, rules)) },
    calls: {
      callMcpTool: async (callId, name, tool, input) =>
        named(name).masked(await callerIn(callId)(named(name), tool, input, signal)),
      async readMcpResource(name, uri) {
        const { readResource } = await import('../agents/mcp/resources.ts')
        await mcpServers.review(record.id)
        return named(name).masked(await readResource(named(name), uri, signal))
      },
    },
  }
}

async function startServers(
  needs: Needs,
  turn: McpTurn,
): Promise<{ servers: Server[]; problems: string[]; ofProject: string[] }> {
  const { db, mcpServers } = needs
  const { commit, message, record, env, rules, signal } = turn
  const [{ definitions, problems }] = await Promise.all([
    mcpServers.definitions(record, env),
    mcpServers.review(record.id),
  ])
  const { trusted, directory: checkout } = db.projects.get(record.projectId)
  const own = definitions.length > 0 ? await ownServersOf(message.runner.agent, env, [record.directory, checkout]) : {}
  const isForThis = (definition: Definition): boolean =>
    isWanted(rules, definition.name) && !isAgentsOwn(own, definition)

  const servers: Server[] = []
  for (const definition of definitions.filter(isForThis)) {
    const { name, source, unused } = definition
    try {
      // An untrusted project has its banner, and its files should not speak in the chat.
      if (unused && (unused.state === 'failed' || unused.state === 'untrusted') && (trusted || source !== 'project'))
        throw new Error(unused.cause)
      // Other agents use Pleach's own without asking.
      if (!message.runner.model && name.toLowerCase() === 'pleach') throw new Error("that name is Pleach's own.")
      if (!definition.unused) servers.push(await mcpServers.obtain(record, definition, env))
    } catch (error) {
      problems.push(leftOut(name, messageOf(error)))
    }
  }
  mcpServers.holdUntil(record, signal)
  await showingWait(
    needs,
    commit,
    servers,
    Promise.all(servers.map((server) => mcpServers.awaitBriefly(server, signal))),
  )
  return { servers, problems, ofProject: definitions.flatMap(({ name, source }) => (source === 'project' ? name : [])) }
}

async function showingWait(
  { db }: Needs,
  { branchId }: CommitOf<'turn'>,
  servers: readonly Server[],
  wait: Promise<unknown>,
): Promise<void> {
  const names = servers.filter(({ state }) => state === 'starting').map(({ name }) => name)
  if (names.length > 0) db.branches.update(branchId, { statusText: `Starting MCP servers: ${names.join(', ')}` })
  await wait.finally(() => names.length > 0 && db.branches.update(branchId, { statusText: null }))
}

async function expand(
  needs: Needs,
  { commit, message, signal }: McpTurn,
  servers: readonly Server[],
  secrets: DoorTurn['secrets'],
): Promise<boolean> {
  const { db, home } = needs
  const server = serverNamedBy(commit.prompt, servers)
  // A prompt is the user's to pick, and a command in their files comes first.
  if (!server || message.lead || message.runner.expansion !== undefined) return false
  if (server.state === 'starting') await showingWait(needs, commit, [server], unlessAborted(server.start(), signal))
  const hidden = await secrets()
  if (server.state !== 'ready')
    throw new Error(leftOut(server.name, server.masked(server.problem ?? 'it has ended.', hidden)))
  const expansion = await expandPrompt(commit.prompt, server, { outputs: home.outputs, secrets: hidden }, signal)
  if (expansion === null) return false
  db.commits.update(commit.id, { expansion })
  message.runner = { ...message.runner, expansion }
  return true
}

/** One that has failed keeps its door, so that the agent need not start again for its sake. */
async function lend(
  { mcpServers }: Needs,
  { commit }: McpTurn,
  servers: readonly Server[],
  turn: DoorTurn,
): Promise<Relay[]> {
  if (servers.length === 0) return []
  const doors = await mcpServers.doors()
  const open = servers.filter((server) => server.state === 'ready' || doors.has(server, commit.branchId))
  return Promise.all(open.map((server) => doors.lend(server, commit.branchId, turn)))
}
