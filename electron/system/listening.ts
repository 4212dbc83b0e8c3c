import { once } from 'node:events'
import { createConnection } from 'node:net'
import { filterAsync } from 'es-toolkit'

const patienceMs = 1000

function answersAt(host: string, port: number): Promise<boolean> {
  const socket = createConnection({ host, port })
  // The server may reset the connection that it has just taken.
  socket.on('error', () => {})
  return once(socket, 'connect', { signal: AbortSignal.timeout(patienceMs) })
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy())
}

/** The ports on which something listens at `localhost`, which a server may take for either kind of address. */
export function answering(ports: readonly number[]): Promise<number[]> {
  return filterAsync(ports, async (port) => (await answersAt('127.0.0.1', port)) || answersAt('::1', port))
}
