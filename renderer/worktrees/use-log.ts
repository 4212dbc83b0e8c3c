import { useEffect } from 'react'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { useLoad, type Load } from '../ui/use-load.ts'

// An installer prints hundreds of times a second, and each read carries the whole log.
const refreshMs = 200

/** The output of a workspace's start and run commands, kept up to date. */
export function useLog(workspaceId: string): Load<{ setup: string; run: string; startCommand: string | null }> {
  const log = useLoad(workspaceId, () => api.worktrees.log({ workspaceId }))
  const { reload } = log
  useEffect(() => {
    let timer: number | undefined
    function refresh(): void {
      timer = undefined
      reload()
    }
    const stop = onEvent(({ type, properties }) => {
      if (type === 'workspace.log' && properties.workspaceId === workspaceId) {
        timer ??= window.setTimeout(refresh, refreshMs)
      }
    })
    return () => {
      stop()
      clearTimeout(timer)
    }
  }, [workspaceId, reload])
  return log
}
