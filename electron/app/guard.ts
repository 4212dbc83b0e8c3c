import { app, shell, type Session } from 'electron'
import { PleachError } from '../../shared/errors.ts'
import { pageUrl } from './page.ts'
import { showFailure } from './failure.ts'

export async function openLink(url: string): Promise<void> {
  const address = URL.parse(url)
  if (address?.protocol !== 'http:' && address?.protocol !== 'https:') {
    throw new PleachError('RefusedError', `Cannot open ${url}: only http and https links open from Pleach.`)
  }
  await shell.openExternal(address.href)
}

/** Keeps every page where it is, and away from the machine's devices. Must run before the app is ready. */
export function guardPages(): void {
  app.on('session-created', guardSession)
  app.on('web-contents-created', (_event, contents) => {
    // A preview's page may go elsewhere, and previews.ts guards it.
    if (contents.getType() === 'webview') return
    contents.on('will-navigate', (event) => {
      if (URL.parse(event.url)?.href !== new URL(pageUrl).href) event.preventDefault()
    })
    contents.setWindowOpenHandler(({ url }) => {
      openLink(url).catch((error) => showFailure('The link did not open', error))
      return { action: 'deny' }
    })
  })
}

function guardSession(session: Session): void {
  const isAllowed = (permission: string): boolean => permission === 'clipboard-sanitized-write'
  session.setPermissionCheckHandler((_contents, permission) => isAllowed(permission))
  session.setPermissionRequestHandler((_contents, permission, answer) => answer(isAllowed(permission)))

  // Only macOS checks spelling without downloading dictionaries.
  if (process.platform === 'darwin') return
  session.setSpellCheckerLanguages([])
  session.setSpellCheckerEnabled(false)
}
