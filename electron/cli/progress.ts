import type { WorktreeProgress } from '../../shared/projects.ts'
import { oneLine } from '../system/plain-text.ts'
import type { Invocation } from './invocation.ts'

const clearLine = '\r\x1b[K'

/** Runs `work`, and tells of the project's `actions` while it lasts: in place on a terminal, and otherwise as notes. */
export async function withProgress<Result>(
  cli: Invocation,
  projectId: string,
  actions: readonly (WorktreeProgress['action'] | 'bisect')[],
  work: () => Promise<Result>,
): Promise<Result> {
  if (cli.json) return work()
  const { stderr } = process
  const finished = new AbortController()
  const events = await cli.api.host.events({ projectId }, { signal: finished.signal })
  let [latest, shown] = ['', '']

  async function listen(): Promise<void> {
    for await (const { type, properties } of events) {
      if (type === 'bisect.progress' && actions.includes('bisect')) latest = oneLine(properties.text)
      if (type !== 'workspace.progress' || !properties.progress) continue
      if (actions.includes(properties.progress.action)) latest = oneLine(properties.progress.text)
    }
  }
  function show(): void {
    if (latest === shown) return
    shown = latest
    if (stderr.isTTY) stderr.write(clearLine + shown.slice(0, (stderr.columns || 80) - 1))
    else cli.note(shown)
  }

  // Quick work ends before the first tick, and so prints nothing.
  const ticker = setInterval(show, stderr.isTTY ? 500 : 2000)
  try {
    const working = work()
    // The stream fails only when the host ends, which the work reports.
    await Promise.allSettled([listen(), working.finally(() => finished.abort())])
    return await working
  } finally {
    clearInterval(ticker)
    if (shown && stderr.isTTY) stderr.write(clearLine)
  }
}
