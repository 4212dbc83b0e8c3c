import { once } from 'node:events'
import { request, type IncomingMessage } from 'node:http'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { PleachError, type ErrorCode } from '../../shared/errors.ts'
import { failedWith } from '../system/error-codes.ts'
import type { Address } from './address.ts'
import type { Call, Connection } from './connection.ts'

// Every command loads this file, so it keeps to node:http: `fetch` alone doubles a command's start-up time,
// and gives up on an answer after five minutes, which a turn may well take.

interface Failure {
  readonly code: ErrorCode
  readonly message: string
}

export function connectOverHttp(address: Pick<Address, 'url' | 'token'>): Connection {
  return (call) => post(address, call)
}

async function post(address: Pick<Address, 'url' | 'token'>, { area, name, input, signal }: Call): Promise<unknown> {
  const sent = request(`${address.url}/${area}/${name}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${address.token}`, 'content-type': 'application/json' },
    // A connection of its own: on a reused one, a host that left looks like one that died during the call.
    agent: false,
    signal,
  })
  try {
    const [response] = (await once(sent.end(JSON.stringify(input ?? {})), 'response')) as [IncomingMessage]
    // From here on a broken connection fails the response too, and is reported by whoever reads that.
    sent.on('error', (error) => response.destroy(error))
    if (response.headers['content-type']?.startsWith('text/event-stream')) return readStream(response, signal)
    const body = await json(response)
    if (response.statusCode === 200) return body
    const { code, message } = (body as { error: Failure }).error
    // Another host has the port now, with a token of its own.
    throw code === 'UnauthorizedError' ? gone() : new PleachError(code, message)
  } catch (error) {
    throw failedWith(error, 'ECONNREFUSED') ? gone() : explain(error, signal)
  }
}

async function* readStream(response: IncomingMessage, signal: AbortSignal | undefined): AsyncGenerator {
  let type = 'message'
  try {
    for await (const line of createInterface({ input: response })) {
      if (line.startsWith('event: ')) type = line.slice('event: '.length)
      if (!line.startsWith('data: ')) continue
      const data: unknown = JSON.parse(line.slice('data: '.length))
      if (type === 'message') yield data
      if (type === 'error') throw new PleachError((data as Failure).code, (data as Failure).message)
    }
  } catch (error) {
    if (!signal?.aborted) throw explain(error, signal)
  } finally {
    response.destroy()
  }
}

function gone(): PleachError {
  return new PleachError('HostLeavingError', 'The host has left.')
}

function explain(error: unknown, signal: AbortSignal | undefined): unknown {
  if (error instanceof PleachError || signal?.aborted) return error
  return new PleachError(
    'HostError',
    'The host ended before it answered. The next command starts another, which recovers the work; see `pleach log`.',
    { cause: error },
  )
}
