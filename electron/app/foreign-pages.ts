import type { Session, WebContents, WebPreferences } from 'electron'

// What the preview pane and the screenshot tool share. Their pages are a project's, or an agent's.

export const foreignPreferences = {
  sandbox: true,
  contextIsolation: true,
  webSecurity: true,
  nodeIntegration: false,
  nodeIntegrationInSubFrames: false,
  nodeIntegrationInWorker: false,
  allowRunningInsecureContent: false,
  webviewTag: false,
  plugins: false,
  spellcheck: false,
  safeDialogs: true,
} as const satisfies WebPreferences

export function isWebAddress({ protocol }: URL): boolean {
  return ['http:', 'https:', 'ws:', 'wss:'].includes(protocol)
}

/** Denies every permission, other apps' links included, and each request that `mayReach` does not allow. */
export function confineSession(
  session: Session,
  mayReach: (address: URL, request: Electron.OnBeforeRequestListenerDetails) => boolean | Promise<boolean>,
): void {
  session.setPermissionCheckHandler(() => false)
  session.setPermissionRequestHandler((_contents, _permission, answer) => answer(false))
  session.webRequest.onBeforeRequest(async (request, answer) => {
    const address = URL.parse(request.url)
    const isItsOwn = address && ['data:', 'blob:', 'about:'].includes(address.protocol)
    answer({ cancel: !isItsOwn && !(address && (await mayReach(address, request))) })
  })
}

/** Answers the questions to which Electron's own answer would give something away, or hold the page. */
export function confineContents(contents: WebContents): void {
  contents.on('select-client-certificate', (event, _url, _certificates, choose) => {
    event.preventDefault()
    Reflect.apply(choose, undefined, [])
  })
  contents.on('select-bluetooth-device', (event, _devices, choose) => {
    event.preventDefault()
    choose('')
  })
  contents.on('will-prevent-unload', (event) => event.preventDefault())
}
