import type { Started } from '../../shared/contract/turns.ts'
import { hasCode, messageOf } from '../../shared/errors.ts'
import type { PleachEvent } from '../../shared/events.ts'
import type { TurnResult } from '../../shared/sessions.ts'
import { ApprovalPrompt } from './approval-prompt.ts'
import { exitStatus, type Invocation } from './invocation.ts'
import { ReplyPrinter } from './reply-printer.ts'

const stopSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
// A second Ctrl-C ends this command at once, but under a launcher such as npm the first arrives twice.
const sameKeyPressMs = 500

interface Turn {
  readonly projectId: string
  readonly isCommand: boolean
  /** Someone is at the terminal to answer approvals. */
  readonly attended: boolean
  start(): Promise<Started>
}

interface Watchers {
  readonly printer: ReplyPrinter | null
  readonly prompt: ApprovalPrompt | null
  onEvent(event: PleachEvent): void
}

/** Starts a turn and stays with it to its end: prints it, asks its approvals, and stops it on Ctrl-C. */
export async function followTurn(cli: Invocation, turn: Turn): Promise<TurnResult> {
  const { api } = cli
  const finished = new AbortController()
  const printer = cli.json ? null : new ReplyPrinter(cli, turn.isCommand)
  const prompt = turn.attended ? new ApprovalPrompt(cli, () => printer?.endLine()) : null
  const events =
    printer || prompt ? await api.host.events({ projectId: turn.projectId }, { signal: finished.signal }) : null
  // The stream's first event shows that it is subscribed, so nothing of the turn can be missed.
  await events?.next()

  const starting = turn.start()
  let stoppedAt: number | null = null
  const stop = (): void => {
    if (stoppedAt !== null && performance.now() - stoppedAt > sameKeyPressMs) process.exit(exitStatus.failed)
    if (stoppedAt !== null) return
    stoppedAt = performance.now()
    starting.then((started) => stopTurn(cli, started)).catch((error: unknown) => cli.warn(messageOf(error)))
  }
  for (const signal of stopSignals) process.on(signal, stop)

  try {
    const started = await starting
    const steers = started.branch.queue.some((queued) => queued.id === started.id && queued.steers)
    if (printer && waitsForAnother(started))
      cli.note(`Waiting for ${steers ? 'the next step of ' : ''}the turn that is running.`)
    const commits = new Set([started.id])
    const ended = new Set<string>()
    let hasSkipped = false
    let lastId: string | null = null
    // The answer can overtake the last events, and only those hold the whole of a long output.
    const finishOnceCaughtUp = (): void => {
      if (lastId !== null && (hasSkipped || ended.has(lastId))) finished.abort()
    }
    const onEvent = ({ type, properties }: PleachEvent): void => {
      if (type === 'commit.changed' && properties.commit.status !== 'running') ended.add(properties.commit.id)
      if (type === 'connected') hasSkipped = true
      finishOnceCaughtUp()
    }
    const [result] = await Promise.all([
      api.turns.wait({ id: started.id }).then((answer) => {
        lastId = answer.id
        finishOnceCaughtUp()
        return answer
      }),
      events && watch(events, started, commits, { printer, prompt, onEvent }),
    ])
    if (hasSkipped) cli.note('The output came faster than it could be read, so some of it may be missing.')
    if (printer) {
      for (const id of commits.add(result.id)) {
        const { parts } = await api.commits.get({ id })
        parts.forEach((part, index) => printer.show(`${id} ${index}`, part))
      }
    }
    return result
  } finally {
    finished.abort()
    for (const signal of stopSignals) process.off(signal, stop)
    prompt?.update([])
    printer?.endLine()
  }
}

/** Adds to `commits` the turns that carry this one on, after a merge, a compaction or a steering message. */
async function watch(
  events: AsyncIterable<PleachEvent>,
  started: Started,
  commits: Set<string>,
  { printer, prompt, onEvent }: Watchers,
): Promise<void> {
  const subAgents = new Set<string>()
  let running = false
  for await (const event of events) {
    const { type, properties } = event
    if (type === 'commit.changed') {
      const { id, branchId, kind, status, prompt: typed, steers, parts } = properties.commit
      if (branchId === started.branch.id && kind === 'turn' && status === 'running') {
        running = id === started.id || (running && (typed === '' || steers === true))
        if (running) commits.add(id)
      }
      if (commits.has(id)) parts.forEach((part, index) => printer?.show(`${id} ${index}`, part))
    } else if (type === 'part.changed' && commits.has(properties.commitId)) {
      printer?.show(`${properties.commitId} ${properties.index}`, properties.part)
    } else if (type === 'part.appended' && commits.has(properties.commitId)) {
      printer?.append(`${properties.commitId} ${properties.index}`, properties.offset, properties.text)
    } else if (type === 'branch.changed') {
      const { id, kind, parentBranchId, createdAt, status, statusText } = properties.branch
      if (id === started.branch.id && running) printer?.status(statusText)
      const isOurs = parentBranchId === started.branch.id ? running : subAgents.has(parentBranchId ?? '')
      // An older sub-agent starts again when the model sends it a follow-up.
      const isStarting = createdAt >= performance.timeOrigin || status === 'queued'
      if (kind === 'sub-agent' && isOurs && isStarting) subAgents.add(id)
    } else if (type === 'inbox.changed') {
      const waiting = properties.items.flatMap((item) => item.approval ?? [])
      prompt?.update(waiting.filter(({ commitId, branchId }) => commits.has(commitId) || subAgents.has(branchId)))
    }
    onEvent(event)
  }
}

function waitsForAnother({ id, branch }: Started): boolean {
  const place = branch.queue.findIndex((message) => message.id === id)
  return place > 0 || (place === 0 && branch.status !== 'queued')
}

/** A turn that still waits is taken off the queue, so that the one ahead of it, someone else's, goes on. */
async function stopTurn({ api }: Invocation, { id, branch }: Started): Promise<void> {
  try {
    await api.turns.unqueue({ id })
  } catch (error) {
    if (!hasCode(error, 'NotFoundError')) throw error
    await api.turns.stop({ branchId: branch.id })
  }
}
