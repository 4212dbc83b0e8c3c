import { Duplex } from 'node:stream'
import type { TunnelFrame } from './frames.ts'

interface Carrier {
  send(frame: TunnelFrame): void
  room(): Promise<void>
}

/** One end of the TCP connections that a link carries. When either side ends one, it ends for both. */
export class Tunnels {
  readonly #carrier: Carrier
  readonly #open = new Map<number, Duplex>()

  constructor(carrier: Carrier) {
    this.#carrier = carrier
  }

  get count(): number {
    return this.#open.size
  }

  open(id: number): Duplex {
    const hangUp = (): void => {
      if (this.#end(id)) this.#carrier.send({ type: 'hang-up', id })
    }
    const tunnel = new Duplex({
      allowHalfOpen: false,
      read() {},
      write: (bytes: Buffer, _encoding, done) => {
        if (this.#open.has(id)) this.#carrier.send({ type: 'bytes', id, base64: bytes.toString('base64') })
        void this.#carrier.room().then(() => done())
      },
    })
    this.#open.set(id, tunnel.on('finish', hangUp).on('close', hangUp))
    return tunnel
  }

  take(frame: TunnelFrame): void {
    if (frame.type === 'hang-up') this.#end(frame.id)
    else if (typeof frame.base64 === 'string') this.#open.get(frame.id)?.push(Buffer.from(frame.base64, 'base64'))
  }

  endAll(): void {
    for (const id of this.#open.keys()) this.#end(id)
  }

  /** What has arrived can still be read. */
  #end(id: number): boolean {
    this.#open.get(id)?.push(null)
    return this.#open.delete(id)
  }
}

/** Passes bytes both ways. A failure of the socket reaches the tunnel's far end as its end. */
export function joinTunnel(socket: Duplex, tunnel: Duplex): void {
  socket.on('error', () => tunnel.destroy())
  socket.on('close', () => (socket.readableEnded ? tunnel.resume() : tunnel.destroy()))
  socket.pipe(tunnel).pipe(socket)
}
