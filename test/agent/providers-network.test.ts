import { mkdir, readFile } from 'node:fs/promises'
import { createServer, type ServerResponse } from 'node:http'
import { createServer as createSecureServer } from 'node:https'
import { createRequire } from 'node:module'
import { connect } from 'node:net'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test as testAlone, vi } from 'vitest'
import { fetchFor, networkFor } from '../../electron/agents/providers/network.ts'
import { testInOwnHost } from '../support/project.ts'
import type { Scratch } from '../support/scratch.ts'
import { test } from './harness.ts'
import { listen, StrictServer } from './strict-providers.ts'

/** A provider with a certificate that it signed itself. Its name is this machine's, but not one that skips a proxy. */
async function serveSecurely(project: Scratch): Promise<{ port: number; certificate: string }> {
  await mkdir(join(project.beside, 'trusted'))
  const [key, certificate] = [join(project.beside, 'key.pem'), join(project.beside, 'trusted', 'own.pem')]
  const names = 'subjectAltName=DNS:provider.localhost,IP:127.0.0.1'
  await execa`openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext ${names} -keyout ${key} -out ${certificate}`
  const provider = new StrictServer()
  const tls = { key: await readFile(key), cert: await readFile(certificate) }
  const port = await listen(createSecureServer(tls, provider.listener))
  Object.assign(project.env, { PLEACH_MODEL: 'compatible/m', PLEACH_BASE_URL: `https://127.0.0.1:${port}/v1` })
  return { port, certificate }
}

test("the caller's proxy and certificates are used, and each failure is named", async ({ project, agent }) => {
  const { port, certificate } = await serveSecurely(project)
  const tunnels: string[] = []
  const proxy = createServer().on('connect', ({ url = '', headers }, client) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa('me:made-up')}`)
      return void client.end('HTTP/1.1 407 No\r\n\r\n')
    tunnels.push(url)
    client.write('HTTP/1.1 200 OK\r\n\r\n')
    const server = connect(port, '127.0.0.1').on('error', () => client.destroy())
    client
      .on('error', () => server.destroy())
      .pipe(server)
      .pipe(client)
  })
  const at = `127.0.0.1:${await listen(proxy)}`
  const errorWith = async (env: Record<string, string>) => (await agent.prompt('Hi', { env })).error
  const trusting = { NODE_EXTRA_CA_CERTS: certificate }
  const remote = { PLEACH_BASE_URL: `https://provider.localhost:${port}/v1`, HTTPS_PROXY: `http://me:made-up@${at}` }

  expect(await errorWith({})).toMatch(/^The certificate of .* is not trusted \(self.signed.*NODE_EXTRA_CA_CERTS/)
  expect([await errorWith({ ...trusting, HTTPS_PROXY: remote.HTTPS_PROXY }), tunnels]).toEqual([null, []])
  expect(await errorWith({ ...trusting, ...remote })).toBeNull()
  expect(new Set(tunnels)).toEqual(new Set([`provider.localhost:${port}`]))
  expect(await errorWith(remote)).toContain('is not trusted')
  const refused = await errorWith({ ...trusting, ...remote, HTTPS_PROXY: `me:mistyped@${at}` })
  expect([refused, refused?.includes('mistyped')]).toEqual([expect.stringMatching(/^The proxy .*\(407\)/), false])
  const before = tunnels.length
  await errorWith({ ...trusting, ...remote, no_proxy: '.localhost' })
  expect(tunnels).toHaveLength(before)
})

// Only on Linux can a test add to the system's certificates without changing the machine.
testInOwnHost.runIf(process.platform === 'linux')("the system's certificates are trusted", async ({ project }) => {
  await serveSecurely(project)
  vi.stubEnv('SSL_CERT_DIR', join(project.beside, 'trusted'))
  expect(await project.run('Hi')).toMatchObject({ status: 'done', error: null })
})

testAlone('a request waits longer than the five minutes of Node’s own fetch', async () => {
  const asked = Promise.withResolvers<ServerResponse>()
  const baseUrl = `http://127.0.0.1:${await listen(createServer((_, response) => asked.resolve(response)))}`
  const answer = (await fetchFor({ baseUrl, network: networkFor(baseUrl, {}) }))(baseUrl)
  const response = await asked.promise
  // The HTTP client keeps a clock of its own, which it lets tests move.
  const clock: { tick(milliseconds: number): void } = createRequire(import.meta.url)('undici/lib/util/timers.js')
  for (let minute = 0; minute < 20; minute++) clock.tick(60_000)
  response.end('At last')
  expect(await (await answer).text()).toBe('At last')
})
