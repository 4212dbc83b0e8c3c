import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { providers } from '../../electron/agents/providers/catalog.ts'

export interface ChatMessage {
  role: string
  content?: string | { text?: string }[] | null
  tool_call_id?: string
  tool_calls?: { id: string; function: { name: string; arguments: string } }[]
}

export interface ChatRequest {
  model: string
  stream?: boolean
  messages: ChatMessage[]
  tools?: { function: { name: string } }[]
}

/** A tool, its arguments (a string is sent as it is), and how many milliseconds the model thinks first. */
type ScriptedCall = readonly [name: string, input: unknown, thinkMs?: number]

/** A reply, one call, several calls in one step, or an HTTP error. */
export type ScriptStep = string | ScriptedCall | readonly ScriptedCall[] | { status: number; message: string }

export interface ScriptedModel {
  readonly url: string
  /** Picks this model, and points every provider at it so that no test reaches a real one. */
  readonly env: Record<string, string>
  readonly requests: ChatRequest[]
  /** The `Authorization` header of each request. */
  readonly authorizations: (string | undefined)[]
  /** The requests that were answered with 400 because a call and its result were not paired. */
  readonly rejected: ChatRequest[]
  /** Takes `steps` for a prompt with this line, for tests in which a prompt should read as a person's. */
  answer(prompt: string, ...steps: ScriptStep[]): void
  close(): Promise<void>
}

/** A prompt for which the scripted model takes `steps`, and then says "Done.". */
export function script(...steps: ScriptStep[]): string {
  return `script: ${JSON.stringify(steps)}`
}

export function textOf(message: ChatMessage | undefined): string {
  const content = message?.content ?? ''
  return typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('\n')
}

/** An OpenAI-compatible server that follows the `script:` line of the latest prompt, and is strict about histories. */
export async function startScriptedModel(): Promise<ScriptedModel> {
  const requests: ChatRequest[] = []
  const authorizations: (string | undefined)[] = []
  const rejected: ChatRequest[] = []
  const answers = new Map<string, string>()

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (incoming.method === 'GET') return sendJson(response, 200, { data: [{ id: 'scripted' }] })
    const request = (await json(incoming)) as ChatRequest
    requests.push(request)
    authorizations.push(incoming.headers.authorization)
    if (!pairsEveryCall(request.messages)) {
      rejected.push(request)
      return sendJson(response, 400, { error: { message: 'Each tool call needs exactly one result, right after it.' } })
    }
    const step = stepFor(request, answers)
    if (typeof step === 'object' && 'status' in step) {
      return sendJson(response, step.status, { error: { message: step.message } })
    }
    if (typeof step === 'string') return sendReply(response, request, { content: step }, 'stop')
    const calls = (typeof step[0] === 'string' ? [step] : step) as ScriptedCall[]
    await sleep(calls[0]?.[2] ?? 0, undefined, { ref: false })
    const tool_calls = calls.map(([name, input], index) => ({
      index,
      id: `call_${randomUUID()}`,
      type: 'function',
      function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
    }))
    sendReply(response, request, { tool_calls }, 'tool_calls')
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error: unknown) => sendJson(response, 400, { error: { message: String(error) } }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  return {
    url,
    env: {
      PLEACH_MODEL: 'compatible/scripted',
      ...Object.fromEntries(Object.values(providers).map(({ addressVariable }) => [addressVariable, url])),
    },
    requests,
    authorizations,
    rejected,
    answer: (prompt, ...steps) => void answers.set(prompt, script(...steps)),
    async close() {
      if (!server.listening) return
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}

function pairsEveryCall(messages: readonly ChatMessage[]): boolean {
  const ids = messages.flatMap((message) => message.tool_calls ?? []).map(({ id }) => id)
  let awaited: string[] = []
  for (const message of messages) {
    if (message.role === 'tool') {
      if (!awaited.includes(message.tool_call_id ?? '')) return false
      awaited = awaited.filter((id) => id !== message.tool_call_id)
    } else if (awaited.length > 0) return false
    else awaited = (message.tool_calls ?? []).map(({ id }) => id)
  }
  return awaited.length === 0 && new Set(ids).size === ids.length
}

function stepFor({ messages, tools = [] }: ChatRequest, answers: ReadonlyMap<string, string>): ScriptStep {
  const promptAt = messages.findLastIndex(
    (it) => it.role === 'user' && !textOf(it).startsWith('[Pleach] The image from'),
  )
  const line = textOf(messages[promptAt])
    .split('\n')
    .map((each) => answers.get(each) ?? each)
    .findLast((each) => each.startsWith('script: '))
  const isAnswered = answers.values().some((answer) => answer === line)
  if (line === undefined || (tools.length === 0 && !isAnswered)) return 'Done.'
  const taken = messages.slice(promptAt).filter(({ role }) => role === 'assistant').length
  const step = (JSON.parse(line.slice('script: '.length)) as ScriptStep[])[taken] ?? 'Done.'
  return tools.length === 0 && typeof step !== 'string' ? 'Done.' : step
}

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
}

function sendReply(response: ServerResponse, request: ChatRequest, reply: object, finish_reason: string): void {
  const message = { role: 'assistant', ...reply }
  const tokensOf = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4)
  const usage = { prompt_tokens: tokensOf(request.messages), completion_tokens: tokensOf(message) }
  const head = { id: 'scripted', created: 0, model: request.model }
  if (!request.stream)
    return sendJson(response, 200, { ...head, usage, choices: [{ index: 0, message, finish_reason }] })
  const chunks = [
    { ...head, choices: [{ index: 0, delta: message }] },
    { ...head, usage, choices: [{ index: 0, delta: {}, finish_reason }] },
  ]
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  response.end([...chunks.map((chunk) => JSON.stringify(chunk)), '[DONE]'].map((data) => `data: ${data}\n\n`).join(''))
}
