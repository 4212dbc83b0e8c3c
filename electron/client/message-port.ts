import { os } from '@orpc/server'
import { RPCHandler } from '@orpc/server/message-port'
import { contract } from '../../shared/contract/index.ts'
import { convertingErrors, toCallError } from './call-errors.ts'
import type { Connection } from './connection.ts'

export type Port = Parameters<RPCHandler<object>['upgrade']>[0] & { start(): void }

/** Passes the calls that arrive on a port to a connection, and starts the port. */
export function relayPort(port: Port, connection: Connection): void {
  // The host validates, so the relay needs only the contract's names.
  const relay = mapValues(contract, (area, calls) =>
    mapValues(calls, (name) =>
      os.handler(({ input, signal }) => convertingErrors(() => connection({ area, name, input, signal }), toCallError)),
    ),
  )
  new RPCHandler(relay).upgrade(port)
  port.start()
}

function mapValues<Result>(record: object, map: (key: string, value: object) => Result): Record<string, Result> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(key, value as object)]))
}
