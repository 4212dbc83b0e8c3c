import { rm } from 'node:fs/promises'
import type { CallToolResult } from '@modelcontextprotocol/client'
import { Server as Front, type ServerContext } from '@modelcontextprotocol/server'
import { messageOf } from '../../../shared/errors.ts'
import { version } from '../../system/version.ts'
import type { Relay } from './calls.ts'
import { guardCall } from './guard.ts'
import { offerOf, plainName, type Rules } from './offer.ts'
import { makeSocketFolder, relayTo, serveAt, socketIn, withHeartbeat } from './relay.ts'
import type { Server } from './server.ts'

// Another agent is not told how to start a server. It gets a door to the one that its workspace runs, so that there is
// one process, one sign-in and one log, and so that Pleach's rules, masks and backups hold.

/** The turn that a door serves. Between turns it keeps the last. */
export interface DoorTurn {
  readonly rules: Rules
  /** The values that no model may see. */
  secrets(): Promise<readonly string[]>
  /** Rejects once the turn is over. */
  callTool(
    server: Server,
    tool: string,
    input: Record<string, unknown> | undefined,
    signal: AbortSignal,
  ): Promise<CallToolResult>
}

export class Doors {
  readonly #byServer = new WeakMap<Server, Map<string, Door>>()
  #folder: Promise<string> | undefined
  #count = 0

  has(server: Server, branchId: string): boolean {
    return this.#byServer.get(server)?.has(branchId) ?? false
  }

  /** A branch keeps its door for as long as the server's entry stays as it is. */
  async lend(server: Server, branchId: string, turn: DoorTurn): Promise<Relay> {
    const folder = await (this.#folder ??= makeSocketFolder())
    const doors = this.#byServer.get(server) ?? new Map<string, Door>()
    this.#byServer.set(server, doors)
    let door = doors.get(branchId)
    if (!door) {
      door = new Door(server, turn, socketIn(folder, String(++this.#count)))
      await door.open()
      doors.set(branchId, door)
    }
    door.serve(turn)
    return relayTo(plainName(server.name), door.address)
  }

  /** Each door has closed with its server. */
  async close(): Promise<void> {
    if (this.#folder) await rm(await this.#folder, { recursive: true, force: true })
  }
}

class Door {
  readonly address: string
  readonly #server: Server
  readonly #fronts = new Set<Front>()
  #turn: DoorTurn
  #announced = ''

  constructor(server: Server, turn: DoorTurn, address: string) {
    this.#server = server
    this.#turn = turn
    this.address = address
  }

  async open(): Promise<void> {
    await serveAt(this.address, this.#server.closed, (client) => {
      const front = this.#front()
      this.#fronts.add(front)
      client.on('close', () => this.#fronts.delete(front))
      return front
    })
    this.#server.listeners.add(() => this.#announce())
  }

  serve(turn: DoorTurn): void {
    this.#turn = turn
    this.#announce()
  }

  get #offer(): ReturnType<typeof offerOf> {
    return offerOf(this.#server.name, this.#server.catalog, this.#turn.rules)
  }

  #announce(): void {
    const now = JSON.stringify([this.#offer.tools, this.#server.catalog.prompts])
    if (now === this.#announced) return
    this.#announced = now
    // It fails only when the agent has gone.
    for (const front of this.#fronts)
      void Promise.allSettled([front.sendToolListChanged(), front.sendPromptListChanged()])
  }

  #front(): Front {
    const server = this.#server
    const { instructions, resourceTool } = this.#offer
    const capabilities = {
      tools: { listChanged: true },
      ...(server.catalog.prompts.length > 0 && { prompts: { listChanged: true } }),
      ...(resourceTool && { resources: {} }),
    }
    const front = new Front({ name: server.name, version }, { capabilities, instructions: instructions || undefined })
    front.setRequestHandler('tools/list', () => {
      const offered = new Set(this.#offer.tools.map(({ ownName }) => ownName))
      // A masked value, or a refusal, need not fit a tool's output schema.
      return {
        tools: server.catalog.tools
          .filter(({ name }) => offered.has(name))
          .map((tool) => ({ ...tool, outputSchema: undefined })),
      }
    })
    front.setRequestHandler('tools/call', ({ params }, context) =>
      withHeartbeat(context, this.#call(params.name, params.arguments, context)),
    )
    if (capabilities.prompts) {
      front.setRequestHandler('prompts/list', () => ({ prompts: [...server.catalog.prompts] }))
      front.setRequestHandler('prompts/get', ({ params: { name, arguments: values } }, context) =>
        this.#pass(context, (client, options) => client.getPrompt({ name, arguments: values }, options)),
      )
    }
    if (resourceTool) {
      front.setRequestHandler('resources/list', (_, context) =>
        this.#pass(context, (client, options) => client.listResources(undefined, options)),
      )
      front.setRequestHandler('resources/templates/list', (_, context) =>
        this.#pass(context, (client, options) => client.listResourceTemplates(undefined, options)),
      )
      front.setRequestHandler('resources/read', ({ params: { uri } }, context) => {
        if (!this.#offer.resourceTool) throw new Error('A deny rule keeps its resources from you.')
        guardCall(this.#turn.rules.deny, { uri }, { onlyReads: true })
        return this.#pass(context, (client, options) =>
          client.readResource({ uri }, { ...options, cacheMode: 'bypass' }),
        )
      })
    }
    return front
  }

  async #pass<Result>(
    { mcpReq }: ServerContext,
    ask: Parameters<typeof Server.prototype.request<Result>>[1],
  ): Promise<Result> {
    const [outcome] = await Promise.allSettled([this.#server.request(mcpReq.signal, ask)])
    const secrets = await this.#turn.secrets()
    if (outcome.status === 'rejected') throw new Error(this.#server.masked(messageOf(outcome.reason), secrets))
    return this.#server.masked(outcome.value, secrets)
  }

  async #call(
    name: string,
    input: Record<string, unknown> | undefined,
    { mcpReq }: ServerContext,
  ): Promise<CallToolResult> {
    const turn = this.#turn
    let result: CallToolResult
    try {
      const tool = this.#offer.tools.find(({ ownName }) => ownName === name)
      if (!tool) throw new Error(`There is no tool "${name}", or a deny rule keeps it from you.`)
      guardCall(turn.rules.deny, input, tool)
      result = await turn.callTool(this.#server, name, input, mcpReq.signal)
    } catch (error) {
      result = { content: [{ type: 'text', text: messageOf(error) }], isError: true }
    }
    return this.#server.masked(result, await turn.secrets())
  }
}
