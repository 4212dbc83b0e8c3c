import { failedWith } from '../../system/error-codes.ts'
import { setUserOrGroup } from '../privileges.ts'
import { addressOf, attemptOf } from './attempt.ts'
import type { Ledger } from './ledger.ts'
import type { Waiting } from './listener.ts'
import { systemCalls, writingFlags } from './system-calls.ts'
import type { View } from './view.ts'

/** Name services, logs and key agents, which write nothing in a project, and Pleach's shell and MCP servers, which are watched. */
const idleServices = /\/(nscd|systemd|\.?gnupg|(ssh|pleach-shell|pleach-mcp)-[^/]*|keyring|\.X11-unix)\/|^\/dev\/log$/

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
