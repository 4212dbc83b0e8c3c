import { hash } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type RequestListener, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { parseModelId, providers } from '../../electron/agents/providers/catalog.ts'
import type { Scratch } from '../support/scratch.ts'

// Servers that refuse what the real ones refuse, in their words. Each model thinks, calls `glob`, and thinks and answers.

// oxlint-disable-next-line no-explicit-any -- a request as it is on the wire
export type Json = any
/** Answers with the message of a 400, or with nothing. */
export type Rule = (body: Json, headers: IncomingHttpHeaders) => string | false | undefined

export const key = 'made-up-key-0123456789'

export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return (server.address() as AddressInfo).port
}

export function pointAt(project: Scratch, id: string, port: number): void {
  const { addressVariable, keyVariables, versionPath } = providers[parseModelId(id).provider]
  const address = `http://127.0.0.1:${port}${versionPath ? '' : '/v1'}`
  Object.assign(project.env, { PLEACH_MODEL: id, [addressVariable]: address, [keyVariables[0]!]: key })
}

export class StrictServer {
  readonly taken: Json[] = []
  readonly refused: string[] = []
  /** Answers by path, for what is not a model's call. */
  readonly routes: Record<string, (body: Json) => unknown> = {}
  /** Gemini's next finish reasons, each with an empty reply. */
  readonly mishaps: string[] = []
  usage: object = { input_tokens: 10, output_tokens: 10 }
  readonly #rules: Rule[]

  constructor(...rules: Rule[]) {
    this.#rules = rules
  }

  async serve(project: Scratch, id: string): Promise<this> {
    pointAt(project, id, await listen(createServer(this.listener)))
    return this
  }

  readonly listener: RequestListener = async (request, response) => {
    const { url = '', headers } = request
    const body = JSON.parse((await text(request)) || '{}')
    const send = (status: number, answer: unknown): void =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(answer))
    if (url.startsWith('/api/')) return send(this.routes[url] ? 200 : 404, this.routes[url]?.(body))
    const message = this.#rules.map((rule) => rule(body, headers)).find(Boolean)
    if (message) {
      this.refused.push(message)
      const error = { type: 'invalid_request_error', message, status: 'INVALID_ARGUMENT', code: 400 }
      return send(400, { type: 'error', error })
    }
    this.taken.push(body)
    const events = this.#reply(url, body)
    if (url.endsWith('/responses') && !body.stream) return send(200, events.at(-1).response)
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''))
  }

  #reply(url: string, body: Json): Json[] {
    const last = JSON.stringify((body.messages ?? body.input ?? body.contents).at(-1))
    const calls = body.tools && !/tool_result|function_call_output|functionResponse|"role":"tool"/.test(last)
    const id = calls ? `call_${hash('sha256', JSON.stringify(body)).slice(0, 24)}` : null
    if (url.endsWith('/messages')) return claudeReply(body, id, this.usage)
    if (url.endsWith('/responses')) return openAiReply(body, id, this.usage)
    return url.endsWith('/completions') ? chatReply(id) : geminiReply(id, this.mishaps.shift())
  }
}

const glob = { name: 'glob', input: { pattern: '*' } }
const globCall = { name: glob.name, arguments: JSON.stringify(glob.input) }

/** Claude signs its reasoning with its name and with all that came before it. */
function signatureAt({ model, system, tools, messages }: Json, place: number): string {
  const before = JSON.stringify([system, tools, messages.slice(0, place)], (name, value) =>
    name === 'cache_control' ? undefined : value,
  )
  return `${model} ${hash('sha256', before)}`
}

function claudeReply(body: Json, id: string | null, usage: object): Json[] {
  const thought = [
    { type: 'thinking', thinking: '' },
    { type: 'thinking_delta', thinking: 'Claude thinks.' },
    { type: 'signature_delta', signature: signatureAt(body, body.messages.length) },
  ]
  const act = id
    ? [
        { type: 'tool_use', id, name: glob.name, input: {} },
        { type: 'input_json_delta', partial_json: globCall.arguments },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text: 'Done.' },
      ]
  return [
    { type: 'message_start', message: { id: 'm', model: body.model, usage } },
    ...(body.thinking ? [thought, act] : [act]).flatMap(([content_block, ...deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: id ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ]
}

function openAiReply({ model }: Json, call_id: string | null, usage: object): Json[] {
  const output = [
    { type: 'reasoning', id: 'rs_1', encrypted_content: 'sealed', summary: [] },
    call_id
      ? { type: 'function_call', id: 'fc_1', call_id, ...globCall, status: 'completed' }
      : {
          type: 'message',
          id: 'msg_1',
          role: 'assistant',
          content: [{ type: 'output_text', text: 'Done.', annotations: [] }],
        },
  ]
  return [
    ...output.flatMap((item, output_index) => [
      { type: 'response.output_item.added', output_index, item },
      ...(item.type === 'message' ? [{ type: 'response.output_text.delta', item_id: item.id, delta: 'Done.' }] : []),
      { type: 'response.output_item.done', output_index, item },
    ]),
    { type: 'response.completed', response: { id: 'r', created_at: 0, model, output, usage } },
  ]
}

function geminiReply(id: string | null, mishap: string | undefined): Json[] {
  const act = id
    ? { functionCall: { name: glob.name, args: glob.input }, thoughtSignature: 'sealed' }
    : { text: 'Done.' }
  const parts = mishap ? [] : [{ text: 'Gemini thinks.', thought: true }, act]
  return [{ candidates: [{ content: { role: 'model', parts }, finishReason: mishap ?? 'STOP' }] }]
}

function chatReply(id: string | null): Json[] {
  const act = id ? { tool_calls: [{ index: 0, id, type: 'function', function: globCall }] } : { content: 'Done.' }
  return [
    { choices: [{ index: 0, delta: { reasoning_content: 'The server thinks.' } }] },
    { choices: [{ index: 0, delta: act, finish_reason: id ? 'tool_calls' : 'stop' }] },
  ]
}

const blocksOf = ({ messages }: Json): Json[] =>
  messages.flatMap(({ content }: Json, place: number) => content.map((block: Json) => ({ ...block, place })))

/** The images of a request to Claude. A test's image is the text of its width. */
export const widthsIn = (body: Json): number[] =>
  blocksOf(body).flatMap(({ type, source }) => (type === 'image' ? parseInt(atob(source.data)) : []))

const invalidSignature = 'messages.1.content.0: Invalid `signature` in `thinking` block'

export const anthropic: Rule[] = [
  (body) =>
    blocksOf(body).some(({ signature }) => signature && !signature.startsWith(`${body.model} `)) && invalidSignature,
  (body, headers) => {
    const drops =
      body.thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block' &&
      headers['anthropic-beta']?.includes('thinking-binding-controls-2026-08-01')
    const isStale = blocksOf(body).some(({ signature, place }) => signature && signature !== signatureAt(body, place))
    return (
      /-5-5|-6-/.test(body.model) &&
      isStale &&
      !drops &&
      `${invalidSignature}. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`
    )
  },
  (body) => {
    const widths = widthsIn(body)
    const tooLarge =
      'messages.0.content.0.image.source.base64.data: At least one of the image dimensions exceed max allowed size'
    if (widths.some((width) => width > 8000)) return `${tooLarge}: 8000 pixels`
    return (
      widths.length > 20 && widths.some((width) => width > 2000) && `${tooLarge} for many-image requests: 2000 pixels`
    )
  },
  ({ tools = [] }) =>
    tools
      .map(({ input_schema: schema }: Json, index: number) => {
        const where = `tools.${index}.custom.input_schema`
        if (schema.anyOf || schema.oneOf || schema.allOf)
          return `${where}: input_schema does not support oneOf, allOf, or anyOf at the top level`
        const isOdd = Object.keys(schema.properties ?? {}).some((name) => !/^[\w.-]{1,64}$/.test(name))
        return isOdd && `${where}.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'`
      })
      .find(Boolean),
]

export const unverifiedOpenAi: Rule[] = [
  ({ reasoning }) => reasoning?.summary && 'Your organization must be verified to generate reasoning summaries.',
  ({ model, stream }) => model === 'o3' && stream && 'Your organization must be verified to stream this model.',
]

const callsIn = ({ messages }: Json): Json[] => messages.flatMap(({ tool_calls = [] }: Json) => tool_calls)

export const groq: Rule[] = [
  (body) =>
    ['reasoning_content', 'extra_content']
      .filter((name) => JSON.stringify(body).includes(`"${name}":`))
      .map(
        (name) =>
          `'messages.2' : for 'role:assistant' the following must be satisfied[('messages.2' : property '${name}' is unsupported)]`,
      )[0],
]

export const llamaCpp: Rule[] = [
  ({ tools = [] }) =>
    [...JSON.stringify(tools).matchAll(/"max(?:Length|Items)":(\d+)/g)].some(([, count]) => Number(count) > 2000) &&
    'error parsing grammar: number of repetitions exceeds sane defaults, please reduce the number of repetitions',
]

export const deepSeek: Rule[] = [
  ({ messages }) =>
    messages.some((message: Json) => message.tool_calls && !message.reasoning_content) &&
    'The `reasoning_content` in the thinking mode must be passed back to the API.',
]

export const mistral: Rule[] = [
  (body) =>
    body.stream_options &&
    '{"type":"extra_forbidden","loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}',
  (body) =>
    callsIn(body)
      .filter(({ id }) => !/^[a-zA-Z0-9]{9}$/.test(id))
      .map(({ id }) => `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`)[0],
  ({ messages }) =>
    messages.some(({ role }: Json, index: number) => role === 'user' && messages[index - 1]?.role === 'tool') &&
    "Unexpected role 'user' after role 'tool'",
]
