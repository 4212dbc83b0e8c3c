import { randomInt } from 'node:crypto'
import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { createServer, type AddressInfo } from 'node:net'
import Sqlite from 'better-sqlite3'
import { onTestFinished } from 'vitest'
import { readAddress } from '../../electron/client/address.ts'
import { openHome } from '../../electron/system/home.ts'
import { script } from '../support/model.ts'
import { hostOf, inspectScreen, openProject, resize, send } from '../support/screens.ts'
import { expect, testInOwnWindow as test, type TestDesktop } from '../support/window.ts'
import { toastOf } from './graph-gestures.ts'

const server = `
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
const port = process.argv[2] ?? process.env.PLEACH_PORT
createServer(({ url, headers }, response) => {
  console.log('GET', headers.host, url)
  if (url.startsWith('/away')) return response.writeHead(302, { location: url.slice(6) }).end()
  if (url === '/missing') return response.writeHead(404).end()
  if (url === '/file') response.setHeader('content-disposition', 'attachment')
  response.setHeader('content-type', 'text/html').end(readFileSync('index.html'))
}).listen(port, '127.0.0.1', () => console.log('Ready at http://localhost:' + port + '/'))`

/** Every home starts at the same ports, so workspaces that really listen get ranges that no other test has. */
async function givePortsOfTheirOwn(desktop: TestDesktop): Promise<number> {
  await desktop.pleach('stop')
  const first = randomInt(100, 190) * 100
  const probes = Array.from({ length: 31 }, (_, index) => createServer().listen(first + index, '127.0.0.1'))
  const results = await Promise.allSettled(probes.map((probe) => once(probe, 'listening')))
  await Promise.all(probes.map((probe) => new Promise((closed) => probe.close(closed))))
  if (results.some(({ status }) => status === 'rejected')) return givePortsOfTheirOwn(desktop)
  const db = new Sqlite(openHome(desktop.env).database)
  db.prepare('UPDATE workspaces SET port = ? + 10 * (rowid - 1)').run(first)
  db.close()
  return first
}

test('two branches run side by side, apart from Pleach and from each other', async ({ desktop }) => {
  await desktop.write('server.mjs', server)
  await desktop.write('index.html', '<h1>Plain shop</h1><script>console.error("No stock")</script>')
  await desktop.repo()
  await desktop.pleach('spawn', '--label', 'dark', '--', 'sed', '-i', 's/Plain/Dark/', 'index.html')
  const port = await givePortsOfTheirOwn(desktop)
  const page = await openProject(desktop)
  const api = hostOf(desktop)
  const { session, workspaceId } = await api.sessions.locate({ directory: desktop.directory })
  const { branches } = await api.sessions.get({ sessionId: session.id })
  // The run command ignores its port, and is found by the address that it prints.
  const printed = port + 30
  await api.projects.saveSettings({
    projectId: session.projectId,
    settings: { runCommand: `node server.mjs ${printed}` },
  })
  const inPage = (at: number, code: string): Promise<unknown> =>
    desktop.app.evaluate(
      ({ webContents }, [start, source]) =>
        webContents
          .getAllWebContents()
          .find((each) => each.getURL().startsWith(start) && !each.isLoading())
          ?.executeJavaScript(source, true),
      [`http://localhost:${at}`, code] as const,
    )

  await page.getByRole('button', { name: 'Dev server' }).click()
  const own = page.getByRole('region', { name: 'Preview of project' })
  await own.getByRole('button', { name: 'Start run command' }).click()
  await expect(page.getByRole('button', { name: `Dev server :${printed}` })).toBeVisible()
  await expect.poll(() => inPage(printed, 'document.body.innerText')).toBe('Plain shop')
  await own.getByRole('button', { name: 'Console (1)' }).click()
  await expect(own.getByRole('group', { name: 'Console' })).toHaveText('No stock')

  await api.turns.send({ branchId: branches.find(({ label }) => label === 'dark')!.id, prompt: '!node server.mjs &' })
  await own.getByRole('button', { name: 'Show another branch beside it' }).click()
  await page.getByRole('menuitem', { name: 'dark' }).click()
  const other = page.getByRole('region', { name: 'Preview of dark' })
  await expect.poll(() => inPage(port + 10, 'document.body.innerText')).toBe('Dark shop')
  await other.getByRole('textbox', { name: 'Address' }).fill('/cart')
  await page.keyboard.press('Enter')
  await other.getByRole('button', { name: 'Log' }).click()
  await expect(other.getByRole('group', { name: 'Log' })).toContainText(/Ready at.*\/cart/s)
  await inspectScreen(desktop, 'preview')

  // In a browser, two ports of one host share their cookies.
  expect(await inPage(printed, 'document.cookie = "who=plain"; document.cookie')).toBe('who=plain')
  await expect.poll(() => inPage(port + 10, 'document.cookie')).toBe('')
  const targets = [
    '/',
    readAddress(openHome(desktop.env))!.url,
    `file://${desktop.directory}/index.html`,
    'pleach://app/',
  ]
  const reach = `Promise.all(${JSON.stringify(targets)}.map((url) => fetch(url, { mode: 'no-cors' }).then(() => true, () => false)))`
  expect(await inPage(printed, reach)).toEqual([true, false, false, false])
  expect(await inPage(printed, '[typeof desktop, typeof require, typeof process].join()')).toBe(
    'undefined,undefined,undefined',
  )
  expect(await inPage(printed, 'Notification.requestPermission()')).toBe('denied')
  await inPage(printed, `void open('http://localhost:${port + 10}/elsewhere')`)
  await expect(toastOf(page, 'wants to open a window')).toContainText('/elsewhere')
  await inPage(printed, 'location = "/file"')
  await expect(toastOf(page, 'saves no downloads')).toBeVisible()
  expect(await desktop.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().length)).toBe(1)

  await resize(desktop, 900, 600)
  // The part of a dialog that lies over a page takes the click.
  const { x, y } = (await own.locator('webview').boundingBox())!
  await desktop.clickMenu('shortcuts')
  await expect(page.getByRole('dialog')).toBeVisible()
  expect(
    await page.evaluate((at) => document.elementFromPoint(...at)?.closest('[role=dialog]') != null, [
      x + 9,
      y + 9,
    ] as const),
  ).toBe(true)
  await page.keyboard.press('Escape')

  await other.getByRole('button', { name: 'Stop' }).click()
  await expect(other).toContainText('No server is running')
  expect(await api.servers.list({})).toMatchObject([{ workspaceId, servers: [{ port: printed }] }])
  await desktop.clickMenu('toggle-details')
  await expect(own).toBeHidden()
})

test('the agent sees its page with no window or display, and the page reaches nothing else', async ({
  desktop,
  model,
}) => {
  let contacts = 0
  const tcp = createServer((socket) => void (contacts++, socket.destroy())).listen(0, '127.0.0.1')
  const udp = createSocket('udp4', () => contacts++).bind(0, '127.0.0.1')
  await Promise.all([once(tcp, 'listening'), once(udp, 'listening')])
  onTestFinished(() => void (tcp.close(), udp.close()))
  const [service, datagrams] = [(tcp.address() as AddressInfo).port, udp.address().port]
  await desktop.write('server.mjs', server)
  await desktop.write(
    'index.html',
    `<title>Shop</title><link rel="preconnect" href="http://127.0.0.1:${service}"><body style="background: teal"><h1>Cart</h1>
    <iframe src="http://127.0.0.1:${service}/frame"></iframe><img src="/missing"><img src="/away/http://127.0.0.1:${service}/redirected">
    <script>
      fetch('http://elsewhere.localhost:' + location.port + '/foreign').catch(() => {})
      new WebSocket('ws://127.0.0.1:${service}')
      new WebTransport('https://127.0.0.1:${datagrams}').ready.catch(() => {})
      const turn = { urls: 'turn:127.0.0.1:${service}?transport=tcp', username: 'a', credential: 'b' }
      const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${datagrams}' }, turn] })
      peer.createDataChannel('a')
      peer.setLocalDescription()
      alert('Hello')
      console.log('Left:', { pens: 0 }, [1, 2])
      throw new Error('No stock')
    </script>`,
  )
  await desktop.pleach('log')
  const port = await givePortsOfTheirOwn(desktop)
  const { DISPLAY = '' } = desktop.env
  delete desktop.env.DISPLAY
  const steps = script(
    ['shell', { command: 'node server.mjs >../server.log &' }],
    ['screenshot', { path: '/cart', width: 640, height: 400 }],
    [
      ['screenshot', { port: service }],
      ['screenshot', { path: `http://elsewhere.localhost:${port}/` }],
      ['screenshot', { path: `/away/http://127.0.0.1:${service}/` }],
    ],
  )
  const { id } = await desktop.pleach('run', '--approve', 'all', steps)
  const [, seen, ...refused] = (await desktop.pleach('show', id)).parts.filter(
    ({ type }: { type: string }) => type === 'tool',
  )
  expect(seen.output).toMatch(/\/cart, titled "Shop".*Text:\nCart/s)
  for (const line of [
    '[log] Left: {pens: 0} [1, 2]',
    '[error] Uncaught Error: No stock',
    '[404] GET',
    `[blocked] http://127.0.0.1:${service}/redirected`,
  ])
    expect(seen.output).toContain(line)
  expect(refused).toMatchObject(
    ["is not this workspace's", 'Only this workspace', 'did not load'].map((text) => ({
      status: 'failed',
      output: expect.stringContaining(text),
    })),
  )
  expect([contacts, (await desktop.read('../server.log')).includes('foreign')]).toEqual([0, false])
  expect(JSON.stringify(model.requests[2]!.messages.at(-1))).toContain(`data:image/jpeg;base64,${seen.image.base64}`)

  // The same from the window's own host, where the chat shows it.
  await desktop.pleach('stop')
  Object.assign(desktop.env, { DISPLAY })
  const page = await openProject(desktop)
  // An address that is printed in the sandbox is not this machine's.
  const command = `echo http://localhost:${service}/; node server.mjs &`
  await send(page, script(['shell', { command }], ['screenshot', { path: '/again' }]))
  await expect(page.getByRole('button', { name: `Dev server :${port}` })).toBeVisible()
  const image = page.getByRole('img', { name: 'Screenshot of /again' })
  const corner = await image.evaluate(async (element: HTMLImageElement) => {
    await element.decode()
    const canvas = new OffscreenCanvas(1, 1).getContext('2d')!
    canvas.drawImage(element, 0, 0)
    const colour = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => Math.round(value / 64))
    return [element.naturalWidth, element.naturalHeight, ...colour]
  })
  expect(corner).toEqual([1280, 800, 0, 2, 2, 4])

  // Another program takes one of the workspace's ports.
  const stranger = createServer((socket) => socket.on('data', () => contacts++).on('error', () => {}))
  onTestFinished(() => void stranger.close())
  await once(stranger.listen(port + 1, '127.0.0.1'), 'listening')
  const detours = [{ port: port + 1 }, { path: `/away/http://127.0.0.1:${port + 1}/` }]
  await expect.poll(async () => (await hostOf(desktop).host.status()).runningTurns).toBe(0)
  await send(page, script(detours.map((input) => ['screenshot', input] as const)))
  await expect.poll(() => JSON.stringify(model.requests.at(-1))).toMatch(/outside this workspace holds.*\[blocked\]/)
  expect([await hostOf(desktop).servers.list({}), contacts]).toMatchObject([[{ servers: [{ port }] }], 0])
  await inspectScreen(desktop, 'screenshot-in-chat')
})
