import type { Routing } from '../processes/route.ts'
import type { RouteRequest, TurnHost } from './turn.ts'

/** How a call's processes start, so that the host knows what they write. Ask for it after `beginWrite`. */
export async function routingFor(host: TurnHost, callId: string, request: RouteRequest): Promise<Routing | undefined> {
  const route = await host.route(callId, request)
  if (!route && request.sandboxed) throw new Error('Not run, since there is no sandbox to run it in.')
  return route ? { route, realPid: (inner) => host.realPid(callId, inner) } : undefined
}

/** What the sandbox or the monitor has to say of a call's command. */
export async function remarksOn(host: TurnHost, callId: string, { failed }: { failed: boolean }): Promise<string[]> {
  return (await host.remarks(callId)).filter(({ certain }) => certain || failed).map(({ text }) => text)
}
