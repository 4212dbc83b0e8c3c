import { os } from '@orpc/server'
import { RPCHandler } from '@orpc/server/message-port'
import { mapValues } from 'es-toolkit'
import { contract } from '../../shared/contract/index.ts'
import { convertingErrors, toCallError } from './call-errors.ts'
import type { Connection } from './connection.ts'

export type Port = Parameters<RPCHandler<object>['upgrade']>[0] & { start(): void }

/** Passes the calls that arrive on a port to a connection, and starts the port. */
export function relayPort(port: Port, connection: Connection): void {
  // The host validates, so the relay needs only the contract's names.
  const relay = mapValues(contract, (calls: Record<string, unknown>, area) =>
    mapValues(calls, (_call, name) =>
      os.handler(({ input, signal }) => convertingErrors(() => connection({ area, name, input, signal }), toCallError)),
    ),
  )
  new RPCHandler(relay).upgrade(port)
  port.start()
}
