import { session, type BrowserWindow, type Session, type WebContents } from 'electron'
import { previewPartition, type DesktopMessage } from '../../shared/desktop.ts'
import { thisMachine } from '../../shared/machines.ts'
import { readAddress } from '../client/address.ts'
import type { Proxy } from '../client/remote/gateway.ts'
import { openHome, type Home } from '../system/home.ts'
import { messageChannel } from './channels.ts'
import { showContextMenu } from './context-menu.ts'
import { confineContents, confineSession, foreignPreferences, isWebAddress } from './foreign-pages.ts'
import { showFailure } from './failure.ts'
import { machines } from './machines.ts'

const confined = new WeakSet<Session>()
/** For the previews of other machines. Null if it could not be set up. */
const proxies = new WeakMap<Session, Promise<Proxy | null>>()

function isWebPage(url: string): boolean {
  return /^https?:\/\//i.test(url)
}

function offer(contents: WebContents, wanted: 'window' | 'download', url: string): void {
  const message: DesktopMessage = { type: 'preview-refused', wanted, url: isWebPage(url) ? url : contents.getURL() }
  contents.hostWebContents?.send(messageChannel, message)
}

/** All of its requests go there, so another machine's page reaches nothing that only this machine can. */
async function sendThrough(own: Session, machineId: string): Promise<Proxy | null> {
  try {
    const proxy = await (await machines).gatewayTo(machineId).proxy()
    await own.setProxy({ proxyRules: `127.0.0.1:${proxy.port}`, proxyBypassRules: '<-loopback>' })
    return proxy
  } catch (error) {
    void showFailure('The preview cannot reach the other machine', error)
    return null
  }
}

function signInAtProxy(contents: WebContents, proxy: Promise<Proxy | null>): void {
  contents.setWebRTCIPHandlingPolicy('disable_non_proxied_udp')
  contents.on('login', async (event, _request, { isProxy }, answer) => {
    if (!isProxy) return
    event.preventDefault()
    const { username, password } = (await proxy) ?? {}
    answer(username, password)
  })
}

function confine(own: Session, home: Home, machineId: string): void {
  confined.add(own)
  const proxy = machineId === thisMachine ? null : sendThrough(own, machineId)
  if (proxy) proxies.set(own, proxy)
  // By port alone, since any name can be made to mean loopback. Another host may take this one's place.
  const isHosts = ({ port }: URL): boolean => port !== '' && port === URL.parse(readAddress(home)?.url ?? '')?.port
  confineSession(own, async (address) => isWebAddress(address) && (proxy ? (await proxy) !== null : !isHosts(address)))
  own.on('will-download', (event, item, contents) => {
    event.preventDefault()
    if (contents) offer(contents, 'download', item.getURL())
  })
}

/**
 * Lets the window's page show web pages, each workspace's with cookies and storage of its own. They are part of the
 * page, so its dialogs and menus lie above them. Whatever the page asks for, they get no more than this.
 */
export function allowPreviews(window: BrowserWindow): void {
  window.webContents.on('will-attach-webview', (event, preferences, { partition = '', src = '' }) => {
    if (!partition.startsWith(previewPartition) || !isWebPage(src)) return event.preventDefault()
    delete preferences.preload
    // Without pop-ups, a link to a new window would do nothing at all.
    Object.assign(preferences, foreignPreferences, { disablePopups: false })
    const own = session.fromPartition(partition)
    const [machineId = ''] = partition.slice(previewPartition.length).split('/')
    if (!confined.has(own)) confine(own, openHome(process.env), machineId)
  })
  window.webContents.on('did-attach-webview', (_event, contents) => {
    confineContents(contents)
    const proxy = proxies.get(contents.session)
    if (proxy) signInAtProxy(contents, proxy)
    contents.on('context-menu', (_menuEvent, target) => showContextMenu(window, target))
    contents.setWindowOpenHandler(({ url }) => {
      const isSameSite = isWebPage(url) && URL.parse(url)?.origin === URL.parse(contents.getURL())?.origin
      // The pane shows how a load failed.
      if (isSameSite) void Promise.allSettled([contents.loadURL(url)])
      else offer(contents, 'window', url)
      return { action: 'deny' }
    })
  })
}
