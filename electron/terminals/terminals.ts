import { existsSync } from 'node:fs'
import { PleachError } from '../../shared/errors.ts'
import type { BaseContext } from '../db/base-context.ts'
import { getWorkspace } from '../db/workspaces.ts'
import { ownedByHost } from '../processes/owner.ts'
import { isWithin } from '../system/paths.ts'
import { Terminal, type Size } from './terminal.ts'

/** At most one terminal per workspace. */
export class Terminals {
  readonly #open = new Map<string, Terminal>()

  /** The workspace's terminal at this size, started if need be. */
  async open(ctx: BaseContext, workspaceId: string, size: Size): Promise<Terminal> {
    const env = await ctx.environment()
    const running = this.#open.get(workspaceId)
    if (running?.running) {
      running.resize(size)
      return running
    }

    const { directory, port, status } = getWorkspace(ctx.db, workspaceId)
    // Its folder may yet be swapped for a spare, or deleted with whatever was written there.
    if (status === 'creating') {
      throw new PleachError('BusyError', `Cannot open a terminal in ${directory}: wait until its files are there.`)
    }
    if (status === 'removing' || status === 'removed' || !existsSync(directory)) {
      throw new PleachError('NotFoundError', `Cannot open a terminal in ${directory}: the folder is not there.`)
    }
    const variables = { ...env, PLEACH_PORT: String(port), COLORTERM: 'truecolor' }
    const terminal = new Terminal({ cwd: directory, env: variables, owner: ownedByHost(ctx.db) }, size)
    this.#open.set(workspaceId, terminal)
    void terminal.ended.then(() => this.#open.get(workspaceId) === terminal && this.#open.delete(workspaceId))
    return terminal
  }

  get(workspaceId: string): Terminal {
    const terminal = this.#open.get(workspaceId)
    if (terminal?.running) return terminal
    throw new PleachError('NotFoundError', "This workspace's terminal has ended. Open it again.")
  }

  close(workspaceId: string): Promise<void> {
    return this.#closeWhere((id) => id === workspaceId)
  }

  closeIn(directory: string): Promise<void> {
    return this.#closeWhere((_id, terminal) => isWithin(directory, terminal.directory))
  }

  closeAll(): Promise<void> {
    return this.#closeWhere(() => true)
  }

  async #closeWhere(matches: (workspaceId: string, terminal: Terminal) => boolean): Promise<void> {
    const closing = [...this.#open].filter(([id, terminal]) => matches(id, terminal))
    await Promise.all(closing.map(([, terminal]) => terminal.close()))
  }
}
