import { ProtocolError, type ContentBlock } from '@modelcontextprotocol/client'
import type { Server } from './server.ts'

/** One resource, or without a URI the list of all, and of the forms that others take. */
export async function readResource(
  server: Server,
  uri: string | undefined,
  signal: AbortSignal,
): Promise<ContentBlock[]> {
  if (uri) {
    const { contents } = await server.request(signal, (client, options) =>
      client.readResource({ uri }, { ...options, cacheMode: 'bypass' }),
    )
    return contents.map((resource) => ({ type: 'resource', resource }))
  }
  const [{ resources }, { resourceTemplates }] = await server.request(signal, (client, options) =>
    Promise.all([
      client.listResources(undefined, options),
      // A server with no templates often has no such method.
      client
        .listResourceTemplates(undefined, options)
        .catch((error: Error) => (error instanceof ProtocolError ? { resourceTemplates: [] } : Promise.reject(error))),
    ]),
  )
  const all = [...resources, ...resourceTemplates.map((each) => ({ ...each, uri: each.uriTemplate }))]
  if (all.length === 0) return [{ type: 'text', text: 'It lists no resources.' }]
  return all.map(({ uri: each, name, title, description }) => ({
    type: 'resource_link',
    uri: each,
    name,
    title,
    description,
  }))
}
