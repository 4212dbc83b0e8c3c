import { stripVTControlCharacters } from 'node:util'
import { maxBy, uniqBy } from 'es-toolkit'
import type { Running, Server } from '../../shared/contract/servers.ts'
import { portsFrom } from '../../shared/ports.ts'
import type { ShellGroups } from '../agents/supervisor/shell-groups.ts'
import type { Db } from '../db/database.ts'
import { ownPorts } from '../processes/own-ports.ts'
import { answering } from '../system/listening.ts'
import { isWithin } from '../system/paths.ts'
import type { Workspaces } from './workspaces.ts'

const loopback = String.raw`(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])`
const announcement = new RegExp(
  String.raw`(https?)://${loopback}:(\d+)(/[^\s"'<>)]*)?|(?:listening|running|started|serving) (?:on|at) (?:port |${loopback}?:)(\d+)`,
  'gi',
)
const mostPrinted = 10

/** The servers that a program's output announces, the first mention of each port. */
export function printedServers(output: string): Omit<Server, 'processId'>[] {
  const mentions = [...stripVTControlCharacters(output).matchAll(announcement)].map(
    ([, scheme = 'http', inAddress, path = '/', inWords]) => {
      const port = Number(inAddress ?? inWords)
      return { port, url: `${scheme.toLowerCase()}://localhost:${port}${path.replace(/[.,;]+$/, '')}` }
    },
  )
  return uniqBy(mentions, ({ port }) => port)
    .filter(({ port }) => port > 0 && port < 65_536)
    .slice(0, mostPrinted)
}

/** Finds the development servers of workspaces, when it is asked. */
export class Servers {
  readonly #db: Db
  readonly #workspaces: Workspaces
  readonly #processes: ShellGroups
  /** What each run command announced, which a long log no longer holds. */
  readonly #announced = new Map<string, Server[]>()

  constructor(db: Db, workspaces: Workspaces, processes: ShellGroups) {
    this.#db = db
    this.#workspaces = workspaces
    this.#processes = processes
  }

  list(alsoIn: readonly string[]): Promise<Running[]> {
    const all = this.#db.workspaces.list()
    const ownerOf = (folder: string): string | undefined => {
      const around = all.filter(({ directory }) => isWithin(directory, folder))
      return maxBy(around, ({ directory }) => directory.length)?.id
    }
    const left = Map.groupBy(this.#processes.list(), ({ directory }) => ownerOf(directory))
    const busy = all.filter(({ id, runCommandActive }) => runCommandActive || left.has(id) || alsoIn.includes(id))
    const allotted = new Set(all.flatMap(({ port }) => portsFrom(port)))
    return Promise.all(
      busy.map(async ({ id: workspaceId, port, directory, runCommandActive }) => {
        const processes = left.get(workspaceId) ?? []
        const own = portsFrom(port)
        const printed = [...this.#ofRunCommand(workspaceId), ...processes.flatMap(({ id }) => this.#ofProcess(id, own))]
        const candidates = [
          ...own.map((each) => printed.find((it) => it.port === each) ?? silentAt(each)),
          ...uniqBy(printed, (it) => it.port).filter((it) => !allotted.has(it.port)),
        ]
        const ports = candidates.map((it) => it.port)
        // The run command is the user's own, and its server may be a container's, which runs in no folder of theirs.
        const open = await (runCommandActive ? answering(ports) : ownPorts(ports, { directory, hostPid: process.pid }))
        return { workspaceId, processes, servers: candidates.filter((it) => open.includes(it.port)) }
      }),
    )
  }

  #ofRunCommand(workspaceId: string): Server[] {
    const { log, record } = this.#workspaces.get(workspaceId)
    const isWhole = log.run.startsWith('$ ')
    // The first line is the command itself, whose addresses may be those of what it calls.
    const printed = printedServers(log.run.replace(/.*/, '')).map((it) => ({ ...it, processId: null }))
    if (isWhole) this.#announced.set(workspaceId, printed)
    return record.runCommandActive ? (this.#announced.get(workspaceId) ?? printed) : []
  }

  #ofProcess(processId: string, own: readonly number[]): Server[] {
    const { text, sandboxed } = this.#processes.outputOf(processId, 'start')
    // Any other port of a sandbox is not this machine's, where the same number may be a stranger's.
    return printedServers(text).flatMap((it) => (sandboxed && !own.includes(it.port) ? [] : { ...it, processId }))
  }
}

function silentAt(port: number): Server {
  return { port, url: `http://localhost:${port}/`, processId: null }
}
