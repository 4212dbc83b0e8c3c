import { enableCompileCache, flushCompileCache } from 'node:module'
import { resolve } from 'node:path'
import { connect } from '../../processes/channel.ts'
import { endProcessTree } from '../../processes/groups.ts'
import { giveWay } from '../../system/priority.ts'
import { searchEnvFiles, SecretWatch } from '../consent/secret-watch.ts'
import type { AgentCalls, HostCalls, Work, WorkEnd } from '../protocol.ts'
import { liveGroups, withHost } from './host-link.ts'

// An agent's process. It opens neither the database nor the store, and loads a job's code only when it gets one.

const code = {
  command: () => import('./command-job.ts'),
  model: () => import('../builtin/model-turn.ts'),
  completion: () => import('../builtin/complete.ts'),
  acp: () => import('../acp/run.ts'),
}

delete process.env.ELECTRON_RUN_AS_NODE
giveWay('low')
// It starts in the data folder. The cache saves a third of the time that loading takes.
enableCompileCache(resolve('compiled'))
let running = new AbortController()

const rpc = connect<HostCalls, AgentCalls>(process, {
  async load(kind, model) {
    await code[kind]()
    if (kind === 'model') await (await import('../builtin/clients.ts')).preloadClient(model)
    // Node would write it at exit, and an agent is ended by a signal.
    flushCompileCache()
  },
  lookAround: (root) => void searchEnvFiles(root),
  run(work): Promise<WorkEnd> {
    const { signal } = (running = new AbortController())
    return withHost(rpc, signal, (host) => perform(work, host, signal))
  },
  stop: () => running.abort(),
  endAgent: async () => (await code.acp()).endAgent(),
})

process.once('disconnect', () => {
  running.abort()
  void Promise.allSettled([...liveGroups, process.pid].map(endProcessTree)).then(() => process.exit())
})

async function perform(work: Work, host: HostCalls, signal: AbortSignal): Promise<WorkEnd> {
  if (!('job' in work)) return (await code.completion()).complete(work, host, signal)
  const { job, root } = work
  const secretWatch = new SecretWatch(root, work.secrets, (paths) => host.secretFilesAmong(root, paths))
  const turn = { ...work, host, signal, secretWatch, secrets: secretWatch.values }
  if (job.type === 'command') return (await code.command()).runCommandJob({ ...turn, job })
  if (job.type === 'model') return (await code.model()).runModelTurn({ ...turn, job })
  return (await code.acp()).runAcpTurn({ ...turn, job })
}
