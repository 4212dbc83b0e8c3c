import { hash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { PleachError } from '../../../shared/errors.ts'

/** Throws unless the request comes from a program on this machine that was given the token. */
export function guard({ headers, socket }: IncomingMessage, token: string): void {
  // A web page can reach loopback too: under its own name by DNS rebinding, or directly, with its Origin.
  const names = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host)
  if (!names.includes(headers.host?.toLowerCase() ?? '')) {
    throw new PleachError('RefusedError', `The Host header must be ${names.join(' or ')}.`)
  }
  if (headers.origin !== undefined && !names.some((name) => headers.origin === `http://${name}`)) {
    throw new PleachError('RefusedError', 'Requests from web pages are refused. Send no Origin header.')
  }

  const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? ''
  // Digests have one length, which the comparison needs.
  if (!timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', token, 'buffer'))) {
    throw new PleachError('UnauthorizedError', 'Send "Authorization: Bearer TOKEN", with the token of `pleach serve`.')
  }

  // `curl -d '{…}'` labels its JSON as a form, which would be read as one field with a strange name.
  const hasBody = Number(headers['content-length']) > 0 || headers['transfer-encoding'] !== undefined
  if (hasBody && !/^application\/json\b/.test(headers['content-type'] ?? '')) {
    throw new PleachError('InvalidInputError', 'Send the body as JSON, with "Content-Type: application/json".')
  }
}
