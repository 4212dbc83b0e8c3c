import { session, type BrowserWindow, type Session, type WebContents } from 'electron'
import { previewPartition, type DesktopMessage } from '../../shared/desktop.ts'
import { readAddress } from '../client/address.ts'
import { openHome, type Home } from '../system/home.ts'
import { messageChannel } from './channels.ts'
import { showContextMenu } from './context-menu.ts'
import { confineContents, confineSession, foreignPreferences, isWebAddress } from './foreign-pages.ts'

const confined = new WeakSet<Session>()

function isWebPage(url: string): boolean {
  return /^https?:\/\//i.test(url)
}

function offer(contents: WebContents, wanted: 'window' | 'download', url: string): void {
  const message: DesktopMessage = { type: 'preview-refused', wanted, url: isWebPage(url) ? url : contents.getURL() }
  contents.hostWebContents?.send(messageChannel, message)
}

function confine(own: Session, home: Home): void {
  confined.add(own)
  // By port alone, since any name can be made to mean loopback. Another host may take this one's place.
  const isHosts = ({ port }: URL): boolean => port !== '' && port === URL.parse(readAddress(home)?.url ?? '')?.port
  confineSession(own, (address) => isWebAddress(address) && !isHosts(address))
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
    if (!confined.has(own)) confine(own, openHome(process.env))
  })
  window.webContents.on('did-attach-webview', (_event, contents) => {
    confineContents(contents)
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
