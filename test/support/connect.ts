import type { Address } from '../../electron/client/address.ts'
import { apiOver } from '../../electron/client/connection.ts'
import { connectOverHttp } from '../../electron/client/http.ts'
import type { Api } from '../../shared/contract/index.ts'

/** The contract over HTTP, for a host in another process. */
export function connect(address: Pick<Address, 'url' | 'token'>): Api {
  return apiOver(connectOverHttp(address))
}
