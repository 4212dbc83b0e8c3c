import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { app, BrowserWindow, Menu, type WebContents } from 'electron'
import { messageOf } from '../../shared/errors.ts'
import { visitFiles, type VisitReport, type VisitRequest } from '../system/page-visit.ts'
import { confineContents, confineSession, foreignPreferences, isWebAddress } from './foreign-pages.ts'
import { followConsole } from './page-console.ts'

const loopbackNames = ['localhost', '127.0.0.1', '[::1]']
const loadMs = 30_000
const answerMs = 10_000
/** A page has settled when its requests have rested this long, or at the latest after `settleMs`. */
const quietMs = 400
const settleMs = 5000
const mostMessages = 100
const longestMessage = 1000
const longestText = 3000

/** Runs this process as the screenshot tool's browser. Must run before the app is ready. */
export function visit(folder: string): void {
  const request = JSON.parse(readFileSync(join(folder, visitFiles.request), 'utf8')) as VisitRequest
  app.setPath('userData', join(folder, 'profile'))
  app.disableHardwareAcceleration()
  if (process.platform === 'darwin') app.setActivationPolicy('accessory')
  Menu.setApplicationMenu(null)
  for (const [name, value] of Object.entries(switchesFor(request))) app.commandLine.appendSwitch(name, value)
  app
    .whenReady()
    .then(async () => writeFileSync(join(folder, visitFiles.report), JSON.stringify(await look(request))))
    .then(
      () => app.exit(0),
      (error: unknown) => {
        console.error(messageOf(error))
        app.exit(1)
      },
    )
}

/**
 * The filter on requests does not see lookups, preconnections, WebRTC or WebTransport. So everything but the
 * workspace's ports is sent to a proxy whose name, like every other, does not resolve.
 */
function switchesFor({ ports }: VisitRequest): Record<string, string> {
  const own = ports.flatMap((port) => loopbackNames.map((name) => `${name}:${port}`))
  return {
    'proxy-server': 'nowhere.invalid:1',
    'proxy-bypass-list': ['<-loopback>', ...own].join(';'),
    'host-resolver-rules': 'MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1',
    'disable-quic': '',
    'disable-features': 'WebRtcHideLocalIpsWithMdns',
    'force-device-scale-factor': '1',
    // Nothing is kept, so no keychain need be asked.
    'password-store': 'basic',
    'use-mock-keychain': '',
  }
}

/** Keeps the page to its ports, and notes its console and its failed requests. */
function watch(contents: WebContents, { ports }: VisitRequest): { messages: () => string[]; settled(): Promise<void> } {
  const { session } = contents
  const counts = new Map<string, number>()
  const open = new Set<number>()
  let [dropped, lastActive] = [0, 0]
  function note(whole: string): void {
    const line = whole.slice(0, longestMessage).toWellFormed()
    if (counts.has(line) || counts.size < mostMessages) counts.set(line, (counts.get(line) ?? 0) + 1)
    else dropped++
  }
  function ended({ id }: { id: number }): void {
    if (open.delete(id)) lastActive = Date.now()
  }

  confineContents(contents)
  confineSession(session, (address, { id, resourceType }) => {
    const isOwn =
      isWebAddress(address) && loopbackNames.includes(address.hostname) && ports.includes(Number(address.port))
    if (!isOwn) note(`[blocked] ${address.href} is not served by this workspace`)
    else if (resourceType !== 'webSocket') open.add(id)
    return isOwn
  })
  // A stream of events never completes, so its start counts as its end.
  session.webRequest.onResponseStarted((response) => {
    ended(response)
    if (response.statusCode >= 400) note(`[${response.statusCode}] ${response.method} ${response.url}`)
  })
  session.webRequest.onErrorOccurred((failure) => {
    ended(failure)
    if (!/BLOCKED_BY_CLIENT|ABORTED/.test(failure.error)) note(`[${failure.error}] ${failure.method} ${failure.url}`)
  })
  session.on('will-download', (event, item) => {
    event.preventDefault()
    note(`[blocked] the download of ${item.getFilename()}`)
  })
  contents.setWindowOpenHandler(({ url }) => {
    note(`[blocked] a new window for ${url}`)
    return { action: 'deny' }
  })
  contents.setWebRTCIPHandlingPolicy('disable_non_proxied_udp')
  contents.setAudioMuted(true)
  followConsole(contents, note)

  return {
    messages: () => [
      ...[...counts].map(([line, count]) => (count > 1 ? `${line} (${count} times)` : line)),
      ...(dropped > 0 ? [`${dropped} more messages are left out.`] : []),
    ],
    async settled() {
      const start = (lastActive = Date.now())
      while ((open.size > 0 || Date.now() - lastActive < quietMs) && Date.now() - start < settleMs) await sleep(50)
    },
  }
}

function within<Value>(milliseconds: number, what: string, work: Promise<Value>): Promise<Value> {
  const late = sleep(milliseconds).then(() =>
    Promise.reject(new Error(`${what} within ${milliseconds / 1000} seconds`)),
  )
  return Promise.race([work, late])
}

async function look(request: VisitRequest): Promise<VisitReport> {
  const { url, width, height, scroll, waitMs } = request
  const webPreferences = { ...foreignPreferences, partition: 'visit', offscreen: true, disableDialogs: true }
  const frame = { width, height, show: false, frame: false, enableLargerThanScreen: true, backgroundColor: '#ffffff' }
  const { webContents: contents } = new BrowserWindow({ ...frame, webPreferences })
  const { messages, settled } = watch(contents, request)
  let failure: string | null = null
  let isBlank = false
  contents.on('did-fail-load', (_event, code, cause, address, isMainFrame) => {
    // A script that sends the page elsewhere aborts its first load.
    if (isMainFrame && code !== -3) [failure, isBlank] = [`${address} did not load: ${cause}.`, true]
  })
  const loaded = Promise.allSettled([contents.loadURL(url)])
  await within(loadMs, 'The page did not finish loading', loaded).catch((error: unknown) => {
    failure = `${messageOf(error)}.`
    contents.stop()
  })
  await settled()
  await sleep(waitMs)

  // In a world of its own, which the page's scripts cannot change.
  const code = `scrollTo({ top: ${scroll}, behavior: 'instant' });
    new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done({
      text: document.body?.innerText.slice(0, ${longestText}) ?? '', pageHeight: document.documentElement.scrollHeight }))))`
  async function capture(): Promise<Pick<VisitReport, 'text' | 'pageHeight' | 'jpeg'>> {
    const read = await contents.executeJavaScriptInIsolatedWorld(1, [{ code }])
    return { ...read, jpeg: (await contents.capturePage()).toJPEG(80).toString('base64') }
  }
  const nothing = { text: '', pageHeight: 0, jpeg: null }
  const seen = isBlank
    ? nothing
    : await within(answerMs, 'It did not answer', capture()).catch((error: unknown) => {
        failure = `The page could not be captured. ${messageOf(error)}.`
        return nothing
      })
  return { ...seen, failure, url: contents.getURL() || url, title: contents.getTitle(), console: messages() }
}
