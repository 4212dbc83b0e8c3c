import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { portsFrom } from '../../../../shared/ports.ts'
import { ownPorts } from '../../../processes/own-ports.ts'
import { answering } from '../../../system/listening.ts'
import type { VisitReport } from '../../../system/page-visit.ts'
import { defineTool, optional, type SharedCall } from './tool.ts'
import { visitPage } from './visit-page.ts'

/** A server that the last command left running may still be starting. */
const startMs = 10_000
const side = z.int().min(200).max(2000)

export const screenshot = defineTool({
  name: 'screenshot',
  description:
    "Load a page of this workspace's dev server in a fresh browser, and get its screenshot, text and console. The server must listen on $PLEACH_PORT or one of the nine ports after it. The page can reach nothing else.",
  input: z.strictObject({
    path: optional(z.string(), 'Such as /cart?id=1; by default /'),
    port: optional(z.int(), 'By default the first that answers'),
    width: optional(side, 'In pixels; by default 1280'),
    height: optional(side, 'By default 800'),
    scroll: optional(z.int().nonnegative(), 'Pixels to scroll down first'),
    wait: optional(z.number().min(0).max(20), 'Seconds to wait after the page has loaded'),
  }),
  parallel: true,
  title: ({ path, port }) => `${path || '/'}${port ? ` on port ${port}` : ''}`,
  async run({ path = '/', port: wanted, width = 1280, height = 800, scroll = 0, wait = 0 }, call: SharedCall) {
    const ports = portsFrom(Number(call.env.PLEACH_PORT))
    const way = `Start the server on one of this workspace's ports, ${ports[0]} ($PLEACH_PORT) to ${ports.at(-1)}.`
    const isAddress = /^https?:\/\//i.test(path)
    const address = URL.parse(isAddress ? path : `http://localhost/${path.replace(/^\/+/, '')}`)
    if (address?.protocol !== 'http:' || !['localhost', '127.0.0.1', '[::1]', '0.0.0.0'].includes(address.hostname))
      throw new Error("Only this workspace's own server can be loaded, over http. Give a path, such as /cart.")
    const named = Number(address.port) || wanted
    if (named && !ports.includes(named)) throw new Error(`Port ${named} is not this workspace's. ${way}`)
    const own = await awaitServer(ports, named, call)
    const port = own.find((each) => !named || each === named)
    const [taken] = port ? [] : await answering(named ? [named] : ports)
    if (taken) throw new Error(`A program from outside this workspace holds port ${taken}. ${way}`)
    if (!port) throw new Error(`No server answers${named ? ` on port ${named}` : ''}. ${way}`)

    const url = `http://localhost:${port}${address.pathname}${address.search}${address.hash}`
    const report = await visitPage({ url, ports: own, width, height, scroll, waitMs: wait * 1000 }, call)
    if (!report.jpeg) throw new Error(describe(report))
    call.show({ mediaType: 'image/jpeg', base64: report.jpeg })
    return describe(report)
  },
})

/** Answers with the ports that the workspace itself serves. The tool runs unasked, so it must reach no other program. */
async function awaitServer(ports: readonly number[], named: number | undefined, call: SharedCall): Promise<number[]> {
  const { root: directory, hostPid, signal } = call
  for (const end = Date.now() + startMs; ; await sleep(200, undefined, { signal })) {
    const isOpen = named && (await answering([named])).length > 0
    const own = await ownPorts(ports, { directory, hostPid })
    if (isOpen || own.some((port) => !named || port === named) || Date.now() > end) return own
  }
}

function describe({ url, title, failure, text, pageHeight, console: messages }: VisitReport): string {
  return [
    pageHeight > 0 ? `${url}, titled ${JSON.stringify(title)}, is ${pageHeight} pixels high.` : url,
    failure,
    messages.length > 0 ? `Console:\n${messages.join('\n')}` : 'The console is empty.',
    text && `Text:\n${text}`,
  ]
    .filter(Boolean)
    .join('\n\n')
}
