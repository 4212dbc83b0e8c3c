import { once } from 'node:events'
import { request, type IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import { messageOf, PleachError } from '../../shared/errors.ts'
import { readAddress } from '../client/address.ts'
import { apiOver } from '../client/connection.ts'
import { linkProtocol, type Greeting, type Welcome } from '../client/remote/frames.ts'
import { contractDigest } from '../system/contract-digest.ts'
import { openHome } from '../system/home.ts'
import { version } from '../system/version.ts'
import { connect } from './connect.ts'

/** Joins the standard streams to the home's host. That is another process, so that its work outlasts this one. */
export async function serveStdio(): Promise<never> {
  const { stdin, stdout } = process
  const greeting: Greeting = { pleach: version, contractDigest, directory: process.cwd() }
  // A shell's start-up files may have left a line unfinished.
  stdout.write(`\n${JSON.stringify(greeting)}\n`)
  // A client of another build leaves now, and no host is started or replaced for it.
  await once(stdin, 'readable')
  if (stdin.readableLength === 0) return leave(0)

  try {
    const socket = await joinHost()
    stdin.pipe(socket).pipe(stdout)
    await Promise.allSettled([once(socket, 'close')])
    return await leave(0)
  } catch (error) {
    const code = error instanceof PleachError ? error.code : 'HostError'
    stdout.write(`${JSON.stringify({ error: { code, message: messageOf(error) } } satisfies Welcome)}\n`)
    return leave(1)
  }
}

async function leave(status: number): Promise<never> {
  await new Promise((flushed) => process.stdout.write('', flushed))
  return process.exit(status)
}

async function joinHost(): Promise<Socket> {
  // A command over ssh has none of the profile's variables, so the host reads those itself.
  const running = await apiOver(connect(process.env, ['--login-shell'])).host.status()
  const address = readAddress(openHome(process.env))
  if (address?.hostId !== running.hostId) throw new PleachError('HostLeavingError', 'The host has left.')
  const headers = { authorization: `Bearer ${address.token}`, connection: 'Upgrade', upgrade: linkProtocol }
  const sent = request(`${address.url}/${linkProtocol}`, { headers, agent: false }).end()
  return new Promise((resolve, reject) => {
    const older = `Its host, an older build of ${running.version}, is busy and serves no other machine. Wait for it, or run \`pleach stop\` there.`
    sent.on('upgrade', (_response: IncomingMessage, socket: Socket) => resolve(socket.setNoDelay()))
    sent.on('response', () => reject(new PleachError('BusyError', older)))
    sent.on('error', reject)
  })
}
