import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http'
import { createServer as createTcpServer, type AddressInfo, type Server } from 'node:net'
import { pipeline, type Duplex } from 'node:stream'
import { omit } from 'es-toolkit'
import { isLoopback } from '../../../shared/machines.ts'
import { joinTunnel } from './tunnels.ts'

export interface Proxy {
  readonly port: number
  readonly username: string
  readonly password: string
}

const challenge = { 'proxy-authenticate': 'Basic realm="Pleach"' }

/** The ways for a page on this machine to reach the servers of another. Each listens on loopback, once it is asked for. */
export class Gateway {
  readonly #dial: (host: string, port: number) => Duplex
  readonly #servers: Server[] = []
  readonly #forwarded = new Map<number, Promise<number>>()
  #proxy: Promise<Proxy> | null = null

  constructor(dial: (host: string, port: number) => Duplex) {
    this.#dial = dial
  }

  /** Through a proxy, a page keeps its own addresses, and they mean what they mean there. Its password keeps out other users. */
  proxy(): Promise<Proxy> {
    return (this.#proxy ??= this.#startProxy())
  }

  /** A port here that leads to a port there, for the user's own browser. */
  forward(port: number): Promise<number> {
    const listening =
      this.#forwarded.get(port) ??
      this.#listen(createTcpServer((socket) => joinTunnel(socket, this.#dial('localhost', port))))
    this.#forwarded.set(port, listening)
    return listening
  }

  close(): void {
    for (const server of this.#servers) server.close()
  }

  async #listen(server: Server): Promise<number> {
    this.#servers.push(server)
    await once(server.listen(0, '127.0.0.1'), 'listening')
    return (server.address() as AddressInfo).port
  }

  #dialAddress({ hostname, port }: URL): Duplex {
    // A browser takes all of these for loopback, which a resolver may not.
    return this.#dial(
      isLoopback(hostname) && /localhost|0\.0\.0\.0/.test(hostname) ? 'localhost' : hostname.replace(/^\[|\]$/g, ''),
      Number(port || 80),
    )
  }

  async #startProxy(): Promise<Proxy> {
    const [username, password] = ['pleach', randomBytes(24).toString('hex')]
    const isAllowed = ({ headers }: IncomingMessage): boolean =>
      headers['proxy-authorization'] === `Basic ${btoa(`${username}:${password}`)}`

    const server = createServer((incoming, response) => {
      const address = URL.parse(incoming.url ?? '')
      if (!isAllowed(incoming)) response.writeHead(407, challenge).end()
      else if (address?.protocol === 'http:') this.#pass(incoming, address, response)
      else response.writeHead(400).end()
    })
    server.on('connect', (incoming: IncomingMessage, socket: Duplex, head: Buffer) => {
      const address = URL.parse(`http://${incoming.url}`)
      if (!address || !isAllowed(incoming)) {
        const refusal = `HTTP/1.1 407 Refused\r\nProxy-Authenticate: ${challenge['proxy-authenticate']}\r\nConnection: close\r\n\r\n`
        return void socket.on('error', () => socket.destroy()).end(refusal)
      }
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      socket.unshift(head)
      joinTunnel(socket, this.#dialAddress(address))
    })
    return { port: await this.#listen(server), username, password }
  }

  #pass(incoming: IncomingMessage, address: URL, response: ServerResponse): void {
    const sent = request({
      method: incoming.method,
      path: address.pathname + address.search,
      headers: { ...omit(incoming.headers, ['proxy-authorization', 'proxy-connection']), connection: 'close' },
      createConnection: () => this.#dialAddress(address),
    })
    sent.on('response', (answer) => {
      const { statusCode = 0, headers } = answer
      // Only this proxy may ask for its password, and Node throws at a status that is no status.
      response.writeHead(
        statusCode === 407 || statusCode < 200 ? 502 : statusCode,
        omit(headers, ['connection', 'keep-alive']),
      )
      pipeline(answer, response, () => sent.destroy())
    })
    // The page shows the broken connection as it would show the server's own.
    sent.on('error', () => response.destroy())
    response.on('close', () => sent.destroy())
    incoming.pipe(sent)
  }
}
