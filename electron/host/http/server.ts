import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import { OpenAPIHandler } from '@orpc/openapi/node'
import { BodyLimitPlugin } from '@orpc/server/node'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { maxBodyBytes, toCallError } from '../../client/call-errors.ts'
import { linkProtocol } from '../../client/remote/frames.ts'
import { outlastShutdown } from '../around-calls.ts'
import type { HostContext } from '../compose.ts'
import { Links } from '../link/links.ts'
import { router } from '../router.ts'
import { guard } from './guard.ts'
import { scriptRoutes } from './script-routes.ts'

const lastAnswersMs = 1000

export interface Server {
  readonly url: string
  readonly token: string
  readonly close: () => Promise<void>
}

/** Serves the contract on loopback, behind a token that lasts as long as the host. */
export async function listen(context: HostContext): Promise<Server> {
  const token = randomBytes(32).toString('base64url')
  const routes = { ...router, ...scriptRoutes }
  const handler = new OpenAPIHandler<HostContext>(routes, {
    plugins: [new BodyLimitPlugin({ maxBodySize: maxBodyBytes })],
    customErrorResponseBodyEncoder: failureBody,
  })

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    guard(request, token)
    const { pathname, searchParams } = new URL(request.url ?? '/', 'http://localhost')
    const route = `${request.method} ${pathname}`
    // Nothing else would read it, and `?dryRun=true` must not pass for a preview.
    const parameter = searchParams.keys().find((name) => name !== 'directory')
    if (parameter !== undefined) {
      throw new PleachError(
        'InvalidInputError',
        `There is no query parameter "${parameter}". Fields go in the JSON body.`,
      )
    }
    if (route === 'GET /openapi.json') {
      const { describeRoutes } = await import('./openapi.ts')
      return send(response, 200, await describeRoutes(routes))
    }
    const handled = handler.handle(request, response, { context })
    // An open stream is a client at work, though its call has returned.
    const name = route.replace('POST /', '').replace('/', '.')
    const { matched } = await (outlastShutdown.has(name) ? handled : context.lifetime.track(handled))
    if (!matched) throw new PleachError('NotFoundError', `There is no route ${route}. See GET /openapi.json.`)
  }

  const links = new Links(context)
  const server = createServer({ shouldUpgradeCallback: isLink }, (request, response) => {
    answer(request, response).catch((error: unknown) => {
      const failure = toCallError(error)
      if (failure.code === 'InternalError') context.log.error('Answering a request', error)
      if (response.headersSent) return void response.destroy()
      if (failure.code === 'UnauthorizedError') response.setHeader('www-authenticate', 'Bearer')
      send(response, failure.status, failureBody(failure))
    })
  })
  server.on('upgrade', (request, socket: Socket) => {
    try {
      guard(request, token)
      links.accept(socket)
    } catch (error) {
      socket.on('error', () => socket.destroy()).end(`HTTP/1.1 ${toCallError(error).status} Refused\r\n\r\n`)
    }
  })
  const port = context.options.port ?? 0
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening')
  } catch (cause) {
    throw new PleachError('HostError', `Cannot listen on port ${port} (${messageOf(cause)}). Pick another.`, { cause })
  }

  async function close(): Promise<void> {
    const closed = once(server.close(), 'close')
    await links.close()
    const sweeper = setInterval(() => server.closeIdleConnections(), 10)
    const deadline = setTimeout(() => server.closeAllConnections(), lastAnswersMs)
    await closed
    clearInterval(sweeper)
    clearTimeout(deadline)
  }
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token, close }
}

/** `curl --http2` asks for an upgrade too, and must get its answer. */
function isLink({ headers }: IncomingMessage): boolean {
  return headers.upgrade === linkProtocol
}

function failureBody(error: unknown): { error: { code: string; message: string } } {
  const { code, message } = toCallError(error)
  return { error: { code, message } }
}

function send(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
}
