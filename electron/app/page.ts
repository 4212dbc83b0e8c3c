import { readFile } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { protocol, type WebFrameMain } from 'electron'

const scheme = 'pleach'
const sendingMs = 10
const longestWaitMs = 1000
const folder = join(import.meta.dirname, '..', 'renderer')

export const pageUrl: string =
  (import.meta.env.DEV && process.env.ELECTRON_RENDERER_URL) || `${scheme}://app/index.html`

/** The page shows text from models and repositories, so it can neither run inline script nor reach any network. */
const contentPolicy = [
  "default-src 'none'",
  "script-src 'self'",
  // The terminal, the graph and the diff view position their parts with inline styles.
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "font-src 'self' data:",
  "worker-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ')

const contentTypes: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
}

/** Must run before the app is ready. A scheme of its own keeps the page away from `file:` addresses. */
export function registerPageScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme, privileges: { standard: true, secure: true, codeCache: true } }])
}

/**
 * Resolves once the page has its script, or has had time to ask for it. Until then it needs this thread at each step,
 * and long work here would stop it.
 */
export function servePage(): Promise<unknown> {
  const asked = Promise.withResolvers<void>()
  protocol.handle(scheme, async (request) => {
    // Parsing resolves every `..`, and the path is not decoded afterwards, so it stays inside the folder.
    const path = join(folder, new URL(request.url).pathname)
    const headers = {
      'content-security-policy': contentPolicy,
      'content-type': contentTypes[extname(path)] ?? 'application/octet-stream',
    }
    const response = new Response(await readFile(path), { headers })
    if (extname(path) === '.js') asked.resolve()
    return response
  })
  return Promise.race([asked.promise.then(() => sleep(sendingMs)), sleep(longestWaitMs)])
}

export function isPage(frame: WebFrameMain | null): boolean {
  return frame?.origin === pageUrl.split('/', 3).join('/')
}
