import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { PleachError, type ErrorCode } from '../../shared/errors.ts'
import type { Connection } from '../client/connection.ts'
import { connectToHome } from '../client/local-host.ts'
import { contractDigest } from '../system/contract-digest.ts'
import { entryPoint } from '../system/entry-points.ts'
import { openHome, type Home } from '../system/home.ts'
import { version } from '../system/version.ts'

const idleSeconds = 300
const retryStartMs = 1500

/** Calls the running host, and starts one in the background whenever there is none, with these options of `serve`. */
export function connect(env: NodeJS.ProcessEnv, flags: readonly string[] = []): Connection {
  // Not before the first call: `pleach --help` makes no data folder.
  let connection: Connection | undefined
  return (call) => (connection ??= connectOrStart(openHome(env), env, flags))(call)
}

function connectOrStart(home: Home, env: NodeJS.ProcessEnv, flags: readonly string[]): Connection {
  let nextStart = 0
  return connectToHome(home, {
    replaces: (address) => address.version !== version || address.contractDigest !== contractDigest,
    async start() {
      if (Date.now() < nextStart) return null
      await startInBackground(home, env, flags)
      // If another host holds the lock, it is usually about to answer. If it is leaving, ours gets the next try.
      nextStart = Date.now() + retryStartMs * (1 + Math.random())
      return null
    },
  })
}

/** Resolves once the new host listens, or has found that another owns the home. */
async function startInBackground(home: Home, env: NodeJS.ProcessEnv, flags: readonly string[]): Promise<void> {
  const child = spawn(
    process.execPath,
    [entryPoint('cli'), 'serve', '--json', '--idle', String(idleSeconds), ...flags],
    {
      // Not the caller's folder, which may be a worktree that is about to be removed.
      cwd: home.root,
      env: { ...env, PLEACH_HOME: home.root, ELECTRON_RUN_AS_NODE: '1' },
      detached: true,
      windowsHide: true,
      stdio: ['ignore', 'pipe', 'ignore'],
    },
  )
  const line = await new Promise<string | null>((resolve, reject) => {
    child.on('error', reject)
    createInterface({ input: child.stdout })
      .on('line', resolve)
      .on('close', () => resolve(null))
  })
  child.stdout.destroy()
  child.unref()

  if (line === null) throw new PleachError('HostError', 'The host ended as it started. Run `pleach serve` to see why.')
  const { error } = JSON.parse(line) as { error?: { code: ErrorCode; message: string } }
  if (error && error.code !== 'BusyError') throw new PleachError(error.code, error.message)
}
