import { attempt as tryTo } from 'es-toolkit'
import { isInToolFolder } from '../../snapshots/scanner/rebuildable.ts'
import { failedWith } from '../../system/error-codes.ts'
import { isWithin } from '../../system/paths.ts'
import { setUserOrGroup } from '../privileges.ts'
import { addressOf, attemptOf } from './attempt.ts'
import type { Ledger } from './ledger.ts'
import type { Waiting } from './listener.ts'
import { systemCalls, writingFlags } from './system-calls.ts'
import type { View } from './view.ts'

/** Name services, logs and key agents, which write nothing in a project, and Pleach's shell and MCP servers, which are watched. */
const idleServices = /\/(nscd|systemd|\.?gnupg|(ssh|pleach-mcp)-[^/]*|keyring|\.X11-unix)\/|^\/dev\/log$/

/** Notes what an unconfined process is about to do. Answers with the program, if it is one that gains privileges. */
export function observe(waiting: Waiting, view: View, ledger: Ledger): string | undefined {
  const call = systemCalls.get(waiting.number)
  try {
    if (!call) ledger.doubt = 'missed'
    else if (call.act === 'chdir') view.shortcuts.workingFolders.clear()
    else if (call.act === 'connect') {
      const address = addressOf(waiting)
      const isService =
        address &&
        ('port' in address
          ? address.isLoopback && address.port !== 53 && address.port !== 0
          : !idleServices.test(address.path))
      // Such as Docker or a build daemon, whose writes for the command pass no filter.
      if (isService) ledger.doubt ??= 'delegated'
    } else if (call.act !== 'bind') {
      const attempt = attemptOf(waiting, call, view)
      if (call.act === 'exec')
        return attempt.stats?.isFile() && attempt.stats.mode & setUserOrGroup ? attempt.path : undefined
      if (call.act !== 'open' || attempt.flags & writingFlags) ledger.note(attempt)
    }
  } catch (error) {
    // With these the call itself fails, its process has died, or no backup reaches the path.
    if (!failedWith(error, 'EFAULT', 'ENOENT', 'ELOOP', 'EACCES', 'ENAMETOOLONG', 'ESRCH')) ledger.doubt = 'missed'
  }
  return undefined
}

/** Whether a process is about to change what a snapshot of `root` holds. A call that cannot be read will fail anyway. */
export function writesIn(root: string, waiting: Waiting, view: View): boolean {
  const call = systemCalls.get(waiting.number)
  if (call?.act === 'chdir') view.shortcuts.workingFolders.clear()
  if (!call || ['chdir', 'connect', 'bind', 'exec'].includes(call.act)) return false
  const [, attempt] = tryTo(() => attemptOf(waiting, call, view))
  if (!attempt || (call.act === 'open' && !(attempt.flags & writingFlags))) return false
  return [attempt.path, attempt.target?.path ?? ''].some(
    (path) => isWithin(root, path) && !isWithin(`${root}/.git`, path) && !isInToolFolder(path.slice(root.length)),
  )
}
