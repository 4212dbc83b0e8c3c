import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

/** Codex calls an MCP tool by namespace and name, which the mock cannot send. In front of it, `NAMESPACE/NAME` becomes both. */
export async function withNamespaces(mockUrl: string, hear?: (body: string) => void): Promise<string> {
  const server = createServer(async (request, response) => {
    const headers = { 'content-type': 'application/json' }
    const body = await text(request)
    hear?.(body)
    const answer = await fetch(mockUrl + request.url, { method: 'POST', headers, body })
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') ?? '' })
    response.end((await answer.text()).replaceAll(/"name":"(\w+)\//g, '"namespace":"$1","name":"'))
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}
