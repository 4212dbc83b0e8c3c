import { existsSync } from 'node:fs'
import { PleachError } from '../../shared/errors.ts'
import { endProcessTree, trackProcessGroup } from '../agents/process-groups.ts'
import type { BaseContext } from '../db/base-context.ts'
import { getWorkspace } from '../db/workspaces.ts'
import { withoutGitLocation } from '../git/run.ts'
import { isWithin } from '../system/paths.ts'
import { Terminal, type Size } from './terminal.ts'

/** At most one terminal per workspace. */
export class Terminals {
  readonly #open = new Map<string, Terminal>()

  /** The workspace's terminal at this size, started if need be. */
  async open(ctx: BaseContext, workspaceId: string, size: Size): Promise<Terminal> {
    const env = withoutGitLocation(await ctx.environment())
    const running = this.#open.get(workspaceId)
    running?.resize(size)
    if (running) return running

    const { directory, port, status } = getWorkspace(ctx.db, workspaceId)
    // Its folder may yet be swapped for a spare, or deleted with whatever was written there.
    if (status === 'creating') {
      throw new PleachError('BusyError', `Cannot open a terminal in ${directory}: wait until its files are there.`)
    }
    if (status === 'removing' || status === 'removed' || !existsSync(directory)) {
      throw new PleachError('NotFoundError', `Cannot open a terminal in ${directory}: the folder is not there.`)
    }
    const terminal = new Terminal(directory, { ...env, PLEACH_PORT: String(port), COLORTERM: 'truecolor' }, size)
    const untrack = trackProcessGroup(ctx.db, terminal.pid)
    this.#open.set(workspaceId, terminal)
    void terminal.exited.then(() => {
      this.#open.delete(workspaceId)
      untrack()
    })
    return terminal
  }

  get(workspaceId: string): Terminal {
    const terminal = this.#open.get(workspaceId)
    if (terminal) return terminal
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
    await Promise.all(closing.flatMap(([, { pid, exited }]) => [endProcessTree(pid), exited]))
  }
}
