import { once } from 'node:events'
import { createServer, type RequestListener, type Server } from 'node:http'
import { createServer as createSecureServer } from 'node:https'
import type { AddressInfo } from 'node:net'
import { gzipSync } from 'node:zlib'
import { execa } from 'execa'
import { expect, onTestFinished } from 'vitest'
import { script } from '../support/model.ts'
import { test } from './harness.ts'

const article = `<html><head><meta charset="windows-1252"><script>track()</script></head><body><nav>Menu</nav>
<main><h1>Caf\xe9 \x80</h1><p>See <a href="/more">more</a>.</p><pre>a\n  b</pre><table><tr><td>1<td>2</table></main>`

async function listen(server: Server, port = 0): Promise<number> {
  await once(server.listen(port, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return (server.address() as AddressInfo).port
}

test('a fetch gives readable text, and meets the rules for hosts at each redirect', async ({ project, agent }) => {
  const asked: string[] = []
  const site: RequestListener = (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://any')
    asked.push(`${request.headers.host}${pathname}`)
    const packed = { 'content-type': 'text/html', 'content-encoding': 'gzip' }
    if (pathname === '/go') response.writeHead(302, { location: searchParams.get('to')! }).end()
    else if (pathname === '/article') response.writeHead(200, packed).end(gzipSync(Buffer.from(article, 'latin1')))
    else if (pathname === '/vast') response.writeHead(200, packed).end(gzipSync(Buffer.alloc(6e6, 'x')))
    else if (pathname === '/data') response.writeHead(200, { 'content-type': 'application/json' }).end('{"a":"<b>"}')
    else response.writeHead(404).end('No such page')
  }
  const [key, cert] = [`${project.beside}/key.pem`, `${project.beside}/cert.pem`]
  await execa`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=DNS:docs.invalid -keyout ${key} -out ${cert}`
  const secure = createSecureServer({ key: await project.read(key), cert: await project.read(cert) }, site)
  // It is the user's proxy too, so that no request leaves this machine.
  const proxy = createServer(site).on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    secure.emit('connection', socket)
  })
  const other = await listen(proxy)
  const own = Number((await agent.call('shell', { command: 'echo $PLEACH_PORT' })).output)
  await listen(createServer(site), own)
  await project.write('.gitignore', '.env\n')
  await project.write('.env', 'TOKEN=made-up-token-0123456789\n')

  const results = {
    'http://docs.invalid/go?to=https://docs.invalid/article':
      'Redirected to https://docs.invalid/article\n\nCafé €\n\nSee more [https://docs.invalid/more].\n\na\n  b\n\n1 | 2 |',
    'http://docs.invalid/go?to=http://denied.invalid/data': expect.stringContaining(
      'declined the connection to denied',
    ),
    [`http://docs.invalid/go?to=http://127.0.0.1:${other}/data`]: expect.stringContaining('is on this machine'),
    [`http://localhost:${own}/data`]: '{"a":"<b>"}',
    'https://forged.invalid/data': expect.stringContaining('does not match'),
    'http://docs.invalid/vast': expect.stringContaining('over the limit of 5 MB'),
    'http://docs.invalid/gone': 'http://docs.invalid/gone answered 404.\n\nNo such page',
    'http://docs.invalid/data?made-up-token-0123456789': expect.stringContaining('holds a secret'),
    'docs.invalid': expect.stringContaining('not a whole http or https address'),
  }
  const answers = ['allow', 'deny', 'allow'] as const
  let count = 0
  const turn = await agent.prompt(script(...Object.keys(results).map((url) => ['web_fetch', { url }] as const)), {
    approve: 'auto',
    env: { ...project.env, all_proxy: `http://127.0.0.1:${other}`, NODE_EXTRA_CA_CERTS: cert },
    answer: async () => answers[count++]!,
  })
  expect(turn.calls.map(({ output }) => output)).toEqual(Object.values(results))
  expect(turn.approvals.map(({ kind, detail }) => `${kind} ${detail}`)).toEqual(
    ['docs', 'denied', 'forged'].map((name) => `host ${name}.invalid`),
  )
  expect(asked.filter((each) => each.endsWith('/data'))).toEqual([`localhost:${own}/data`])
})
