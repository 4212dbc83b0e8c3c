import { constants, homedir } from 'node:os'
import { posix, win32 } from 'node:path'
import { createInterface } from 'node:readline/promises'
import { hasCode, messageOf, PleachError } from '../../shared/errors.ts'
import { folderFrom, nameOf, type Route } from '../../shared/machines.ts'
import { apiOver, type Connection } from '../client/connection.ts'
import type { Greeting } from '../client/remote/frames.ts'
import { Link } from '../client/remote/link.ts'
import { definedVariables } from '../system/environment.ts'
import { version } from '../system/version.ts'

/** The other machine that a command acts on. */
export interface Remote {
  readonly connection: Connection
  /** The folder of `-C` there, with its links followed. */
  readonly directory: string
  /** How paths are written there. */
  readonly path: typeof posix
  close(): Promise<void>
}

interface Wanted {
  readonly directory: string
  readonly install: boolean
  note(text: string): void
}

export async function connectRemote(route: Route, wanted: Wanted): Promise<Remote> {
  const name = nameOf(route)
  let isCut = false
  const link = new Link(route, {
    environment: async () => definedVariables(process.env),
    keepSeconds: 600,
    patienceSeconds: 30,
    onState({ status, problem }) {
      if (status === 'connected' && problem) wanted.note(problem)
      if (isCut === (status === 'reconnecting')) return
      isCut = !isCut
      wanted.note(isCut ? `The connection to ${name} broke. Reconnecting…` : `Connected to ${name} again.`)
    },
  })
  try {
    const greeting = await connectOrInstall(link, route, wanted)
    const path = greeting.directory.startsWith('/') ? posix : win32
    const named = folderFrom(greeting.directory, wanted.directory)
    const { directory } = await apiOver(link.call)
      .host.folders({ directory: named })
      .catch((error: unknown) => {
        if (!hasCode(error, 'NotFoundError')) throw error
        const advice = `${wanted.directory}/`.startsWith(`${homedir()}/`)
          ? 'If you wrote ~, put it in quotes, or your own shell expands it.'
          : `Give -C a folder there; a relative one starts in ${greeting.directory}.`
        throw new PleachError('NotFoundError', `There is no folder ${wanted.directory} on ${name}. ${advice}`)
      })
    hangUpOnSignals(link)
    return { connection: link.call, directory, path, close: () => link.close() }
  } catch (error) {
    await link.close()
    throw error
  }
}

/** The host would take a bare end for a cut, and go on with the call. A turn has a listener of its own, which stops it. */
function hangUpOnSignals(link: Link): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      if (process.listenerCount(signal) === 1)
        void link.close().then(() => process.exit(128 + constants.signals[signal]))
    })
  }
}

async function connectOrInstall(link: Link, route: Route, wanted: Wanted): Promise<Greeting> {
  try {
    return await link.connect()
  } catch (error) {
    if (!hasCode(error, 'NotInstalledError')) throw error
    const offer = 'install it in your home there, under ~/.local/lib/pleach'
    if (!wanted.install && !(await agrees(`${messageOf(error)} Shall Pleach ${offer}? [y/N] `))) {
      throw new PleachError('NotInstalledError', `${messageOf(error)} Add --install to ${offer}.`)
    }
    wanted.note(`Installing Pleach ${version} on ${nameOf(route)}…`)
    const { install } = await import('../client/remote/install.ts')
    await install(route, definedVariables(process.env))
    return link.connect()
  }
}

async function agrees(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false
  using terminal = createInterface({ input: process.stdin, output: process.stderr })
  return /^y(es)?$/i.test((await terminal.question(question)).trim())
}
