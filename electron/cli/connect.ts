import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Api } from '../../shared/contract/index.ts'
import { PleachError, type ErrorCode } from '../../shared/errors.ts'
import { readAddress, type Address } from '../host/address.ts'
import { apiOver, callHost } from '../host/client.ts'
import { entryPoint } from '../system/entry-points.ts'
import { openHome, type Home } from '../system/home.ts'
import { version } from '../system/version.ts'

const idleSeconds = 300
const patienceMs = 120_000
const pollMs = 20
const retryStartMs = 1500

/** Calls the running host, and starts one in the background whenever there is none. */
export function connect(env: NodeJS.ProcessEnv): Api {
  return apiOver(async (call) => {
    const home = openHome(env)
    const deadline = Date.now() + patienceMs
    let nextStart = 0
    while (Date.now() < deadline) {
      const address = readAddress(home)
      const answer = address && !(await retireIfOutdated(address)) && (await callHost(address, call))
      if (answer) return answer.output
      if (Date.now() < nextStart) {
        await sleep(pollMs)
        continue
      }
      await startInBackground(home, env)
      // If another host holds the lock, it is usually about to answer. If it is leaving, ours gets the next try.
      nextStart = Date.now() + retryStartMs * (1 + Math.random())
    }
    throw new PleachError('HostError', `Another Pleach holds ${home.root} and does not answer. End it, and try again.`)
  })
}

/** After an update, an idle background host makes way for this version. A busy one keeps its agents, and serves. */
async function retireIfOutdated(address: Address): Promise<boolean> {
  if (address.version === version) return false
  return (await callHost(address, { area: 'host', name: 'handOver', input: {} }))?.output === true
}

/** Resolves once the new host listens, or has found that another owns the home. */
async function startInBackground(home: Home, env: NodeJS.ProcessEnv): Promise<void> {
  const child = spawn(process.execPath, [entryPoint('cli'), 'serve', '--json', '--idle', String(idleSeconds)], {
    // Not the caller's folder, which may be a worktree that is about to be removed.
    cwd: home.root,
    env: { ...env, PLEACH_HOME: home.root, ELECTRON_RUN_AS_NODE: '1' },
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  })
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
