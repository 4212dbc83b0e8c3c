import { messageOf } from '../../../shared/errors.ts'
import { endProcessTree } from '../../processes/groups.ts'
import type { HostCalls, ToAgent, Work, WorkEnd } from '../protocol.ts'
import { runCommandJob } from './command-job.ts'
import { linkToHost, liveGroups, receiveAnswer, send } from './host-link.ts'
import { maskToolOutput } from './mask-tool-output.ts'

// An agent's process. It opens neither the database nor the store, and loads a job's code only when it gets one.

delete process.env.ELECTRON_RUN_AS_NODE
let running = new AbortController()

process.on('message', (message: ToAgent) => {
  if (message.type === 'answer') receiveAnswer(message)
  else if (message.type === 'stop') running.abort()
  else if (message.type === 'start') void start(message.work)
  else void preload(message.model)
})

process.once('disconnect', () => {
  running.abort()
  void Promise.allSettled([...liveGroups, process.pid].map(endProcessTree)).then(() => process.exit())
})

async function start(work: Work): Promise<void> {
  running = new AbortController()
  const { signal } = running
  const end = await perform(work, linkToHost(signal), signal).catch((error: unknown): WorkEnd =>
    signal.aborted ? { type: 'interrupted' } : { type: 'failed', message: messageOf(error) },
  )
  send({ type: 'end', end })
}

async function perform(work: Work, host: HostCalls, signal: AbortSignal): Promise<WorkEnd> {
  if (work.type === 'completion') return (await load(import('../builtin/complete.ts'))).complete(work, host, signal)
  const { job } = work.request
  if (job.type === 'command') {
    send({ type: 'loaded' })
    return runCommandJob(work, job, host, signal)
  }
  if (job.type === 'model')
    return (await load(import('../builtin/model-turn.ts'))).runModelTurn(work, job, host, signal)
  const { runAcpTurn } = await load(import('../acp/run.ts'))
  return runAcpTurn(
    { ...work.request, job },
    [...work.acpCommand],
    { ...host, ...maskToolOutput(host, work.secrets) },
    signal,
  )
}

function load<Module>(code: Promise<Module>): Promise<Module> {
  return code.finally(() => send({ type: 'loaded' }))
}

async function preload(model: string | null): Promise<void> {
  await import('../builtin/model-turn.ts')
  await (await import('../builtin/clients.ts')).preloadClient(model)
}
