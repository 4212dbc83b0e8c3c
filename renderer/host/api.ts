import { createORPCClient, ORPCError, type ClientLink } from '@orpc/client'
import { RPCLink } from '@orpc/client/message-port'
import { memoize } from 'es-toolkit'
import type { Api } from '../../shared/contract/index.ts'
import { connectMessage, type Desktop } from '../../shared/desktop.ts'
import type { ErrorCode } from '../../shared/errors.ts'
import { thisMachine } from '../../shared/machines.ts'
import { machineFor, noteOrigins, useShownMachine } from './origins.ts'

declare global {
  interface Window {
    readonly desktop: Desktop
  }
}

type Link = ClientLink<Record<never, never>>

const linkTo = memoize((machineId: string): Link => {
  const { port1, port2 } = new MessageChannel()
  window.postMessage({ type: connectMessage, machineId }, '*', [port2])
  port1.start()
  const link = new RPCLink({ port: port1 })
  return {
    async call(path, input, options) {
      noteOrigins(machineId, input)
      const output = await link.call(path, input, options)
      noteOrigins(machineId, output)
      return output
    },
  }
})

/** For a call that names a folder or nothing, and is not about the session on show. */
export function apiOf(machineId: string): Api {
  return createORPCClient(linkTo(machineId))
}

export const localApi: Api = apiOf(thisMachine)

/** Each call goes to the machine that its ids came from, or else to that of the session on show. */
export const api: Api = createORPCClient({
  call: (path, input, options) => linkTo(machineFor(input)).call(path, input, options),
} satisfies Link)

export function hasCode(error: unknown, code: ErrorCode): boolean {
  return error instanceof ORPCError && error.code === code
}

/** Opens a link of the session on show in the browser. */
export function openLink(url: string): Promise<void> {
  return window.desktop.openLink(url, useShownMachine.getState())
}
