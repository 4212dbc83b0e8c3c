import { once } from 'node:events'
import http from 'node:http'
import { type AddressInfo, connect, createServer, type Server } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { isLocalAddress } from '../../electron/sandbox/network/addresses.ts'
import { authorityOf, destinationOf } from '../../electron/sandbox/network/destination.ts'
import { createProxy, type ProxyOptions } from '../../electron/sandbox/network/proxy.ts'
import { isExempt } from '../../electron/sandbox/network/upstream.ts'

async function listening(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return (server.address() as AddressInfo).port
}

/** The port of a proxy that is fed its connections, as a sandbox's is. */
function proxyWith(options: ProxyOptions): Promise<number> {
  const proxy = createProxy(options)
  return listening(createServer({ allowHalfOpen: true }, (socket) => proxy.emit('connection', socket)))
}

function send(port: number, request: string): Promise<string> {
  const socket = connect(port, '127.0.0.1')
  socket.write(request)
  return text(socket)
}

const get = (target: string): string => `GET ${target} HTTP/1.1\r\nHost: other.example\r\nConnection: close\r\n\r\n`
const tunnel = (authority: string): string => `CONNECT ${authority} HTTP/1.1\r\n\r\n${get('/inside')}`

test('a destination has one spelling', () => {
  const spellings = {
    'https://Registry.Example.:443/a': 'registry.example:443',
    'http://bücher.example': 'xn--bcher-kva.example:80',
    'http://allowed.example@other.example:81': 'other.example:81',
    'http://0x7f.1': '127.0.0.1:80',
    'http://2130706433': '127.0.0.1:80',
    'http://0177.0.0.1.': '127.0.0.1:80',
    'http://[::FFFF:127.0.0.1]:8': '127.0.0.1:8',
    'http://[2001:DB8:0::1]': '[2001:db8::1]:80',
  }
  for (const [url, authority] of Object.entries(spellings)) expect(authorityOf(destinationOf(url)!)).toBe(authority)
  const none = [
    'ftp://a.example',
    'http://a.example..',
    'http://*.example',
    'http://a:0',
    `http://${'a.'.repeat(130)}b`,
    '',
  ]
  expect(none.map(destinationOf)).toEqual(none.map(() => null))
})

test("this machine's addresses and its link's are told from the rest", () => {
  const own = ['192.0.2.7', '2001:db8::7']
  const local = [
    '127.8.0.1',
    '0.0.0.0',
    '::',
    '::1',
    '::ffff:127.0.0.1',
    '::ffff:c000:207',
    '169.254.1.2',
    'fe80::1%eth0',
    'fd00:ec2::1',
  ]
  const others = ['192.0.2.8', '10.0.0.1', '2001:db8::8', '::ffff:192.0.2.8', '128.0.0.1']
  expect([...local, ...own, ...others].filter((address) => isLocalAddress(address, own))).toEqual([...local, ...own])
})

test('NO_PROXY names domains, addresses, blocks and ports', () => {
  const list = '.corp.example, *.b.example c.example:8443,10.0.0.0/8,::1,[2001:db8::1]:443,'
  const exempt = [
    'corp.example',
    'a.corp.example',
    'a.b.example',
    'c.example:8443',
    '10.1.2.3',
    '[::1]',
    '[2001:db8::1]',
  ]
  const hosts = [...exempt, 'notcorp.example', 'c.example', '11.0.0.1']
  expect(hosts.filter((host) => isExempt(list, destinationOf(`https://${host}`)!))).toEqual(exempt)
})

test('an allowed request streams both ways, and nothing else reaches a server', async () => {
  const seen: string[] = []
  const port = await listening(
    http.createServer((request, response) => {
      seen.push(`${request.url} ${request.headers.host} ${request.headers['proxy-authorization']}`)
      request.pipe(response)
    }),
  )
  const judged: string[] = []
  const refusals: string[] = []
  let verdict: string | null = null
  const proxy = await proxyWith({
    env: {},
    registries: [{ host: '127.0.0.1', port }],
    judge: async (destination) => (judged.push(authorityOf(destination)), verdict),
    onRefusal: (reason) => refusals.push(reason),
  })

  const headers = { 'proxy-authorization': 'Basic eDp5' }
  const upload = http.request({
    port: proxy,
    host: '127.0.0.1',
    method: 'POST',
    path: `http://0x7f.1:${port}/@a%2fb/../c?d`,
    headers,
    agent: false,
  })
  upload.write('first')
  const [answer] = (await once(upload, 'response')) as [http.IncomingMessage]
  const chunks = answer[Symbol.asyncIterator]()
  expect(String((await chunks.next()).value)).toBe('first')
  upload.end('second')
  expect(String((await chunks.next()).value)).toBe('second')
  expect(await send(proxy, tunnel(`127.0.0.1:${port}`))).toMatch(/^HTTP\/1.1 200 Connection.*HTTP\/1.1 200 OK/s)

  // The same server by a name that is no registry's: allowed, then found to be on this machine.
  expect(await send(proxy, tunnel(`LocalHost.:${port}`))).toMatch(/^HTTP\/1.1 403.*localhost:\d+ is on this machine/s)
  expect(await send(proxy, get(`http://127.0.0.1:${proxy}/`))).toMatch(/^HTTP\/1.1 403.*is on this machine/s)
  verdict = 'Not this one — ask.'
  for (const request of [tunnel(`127.0.0.1:${port}`), get(`http://127.0.0.1:${port}/`)]) {
    expect(await send(proxy, request)).toMatch(/^HTTP\/1.1 403.*\r\n\r\nNot this one — ask\.$/s)
  }
  for (const request of [get('/'), tunnel('localhost'), tunnel(`a@127.0.0.1:${port}`)]) {
    expect(await send(proxy, request)).toMatch(/^HTTP\/1.1 400/)
  }

  expect(seen).toEqual([`/@a%2fb/../c?d 127.0.0.1:${port} undefined`, '/inside other.example undefined'])
  expect(judged).toEqual(
    ['127.0.0.1', '127.0.0.1', 'localhost', '127.0.0.1', '127.0.0.1'].map((host) => `${host}:${port}`),
  )
  expect(refusals).toEqual([
    expect.stringContaining('localhost'),
    expect.stringContaining(`:${proxy}`),
    verdict,
    verdict,
  ])
})

test("the user's own proxy is used with its login, which no answer shows", async () => {
  const port = await listening(http.createServer((_request, response) => response.end('direct')))
  const seen: string[] = []
  const note = ({ method, url, headers }: http.IncomingMessage): number =>
    seen.push(`${method} ${url} ${atob(headers['proxy-authorization']?.slice(6) ?? '')}`)
  const upstream = http.createServer((request, response) => (note(request), response.end('relayed')))
  upstream.on('connect', (request, socket) => {
    socket.resume().end(note(request) === 2 ? 'HTTP/1.1 200 OK\r\n\r\ntunnelled' : 'HTTP/1.1 407 Login\r\n\r\n')
  })
  const address = `me:p%40ss@127.0.0.1:${await listening(upstream)}`
  const env: Record<string, string> = { HTTP_PROXY: `http://${address}`, https_proxy: address }
  const proxy = await proxyWith({ env, registries: [{ host: '127.0.0.1', port }], judge: async () => null })
  const target = `127.0.0.1:${port}`

  expect(await send(proxy, get(`http://${target}/a`))).toMatch(/relayed$/)
  expect(await send(proxy, tunnel(target))).toMatch(/tunnelled$/)
  expect(await send(proxy, tunnel(target))).toMatch(/^HTTP\/1.1 502.*own proxy answered 407\.$/s)
  expect(await send(proxy, tunnel(`localhost:${port}`))).toMatch(/^HTTP\/1.1 403/)
  env.https_proxy = `socks5://${address}`
  expect(await send(proxy, tunnel(target))).toMatch(/^HTTP\/1.1 502[^@]*https_proxy is not an http[^@]*$/s)
  env.NO_PROXY = '127.0.0.0/8'
  expect(await send(proxy, get(`http://${target}/a`))).toMatch(/direct$/)
  expect(seen).toEqual([`GET http://${target}/a me:p@ss`, `CONNECT ${target} me:p@ss`, `CONNECT ${target} me:p@ss`])
})
