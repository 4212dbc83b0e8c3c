import { z } from 'zod'
import { Effort } from '../../../shared/settings.ts'
import type { Connection } from './access.ts'
import { fetchFor } from './network.ts'

// What Ollama's own API tells, and its OpenAI-compatible one does not.

const Running = z.object({ models: z.array(z.object({ name: z.string(), context_length: z.number().optional() })) })
const Details = z.object({
  model_info: z.record(z.string(), z.unknown()).nullish(),
  thinking: z.object({ values: z.array(z.unknown()) }).nullish(),
})

/** Null where there is no such answer: a gateway may serve only `/v1`, and the model's call reports a server that is down. */
async function ask<Answer>(
  connection: Connection,
  path: string,
  body: object | null,
  form: z.ZodType<Answer>,
  signal: AbortSignal,
): Promise<Answer | null> {
  const { baseUrl, apiKey } = connection
  const headers: Record<string, string> = apiKey === null ? {} : { authorization: `Bearer ${apiKey}` }
  const request = { headers, signal, ...(body && { method: 'POST', body: JSON.stringify(body) }) }
  const fetch = await fetchFor(connection)
  return fetch(`${baseUrl.replace(/\/v1$/, '')}/api/${path}`, request)
    .then(async (response) => (response.ok ? form.parse(await response.json()) : null))
    .catch(() => null)
}

/** The tokens that the server gives the model. That depends on its memory, and is known only once the model is loaded. */
export async function ollamaWindow(
  connection: Connection,
  model: string,
  signal: AbortSignal,
  waiting: (reason: string | null) => void,
): Promise<number | null> {
  if (/[:-]cloud$/.test(model)) {
    const facts = (await ask(connection, 'show', { model }, Details, signal))?.model_info ?? {}
    return Number(Object.entries(facts).find(([name]) => name.endsWith('.context_length'))?.[1]) || null
  }
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase())
  const entryIn = (running: z.infer<typeof Running> | null) =>
    running?.models.find(({ name }) => names.includes(name.toLowerCase()))
  let running = await ask(connection, 'ps', null, Running, signal)
  if (running && !entryIn(running)) {
    // A request without a prompt loads the model.
    waiting(`Ollama is loading ${model}.`)
    await ask(connection, 'generate', { model, stream: false }, z.unknown(), signal)
    waiting(null)
    running = await ask(connection, 'ps', null, Running, signal)
  }
  return entryIn(running)?.context_length || null
}

/** A model that only turns its thinking on or off lists `true` and `false`, for which Ollama takes `high` and `none`. */
export async function ollamaEfforts(connection: Connection, model: string): Promise<Effort[]> {
  const values = (await ask(connection, 'show', { model }, Details, AbortSignal.timeout(3000)))?.thinking?.values ?? []
  const named = values.map((value) => (typeof value === 'boolean' ? (value ? 'high' : 'none') : value))
  return values.length > 1 ? Effort.options.filter((effort) => named.includes(effort)) : []
}
