import { useEffect, type ReactNode } from 'react'
import { api } from '../host/api.ts'
import { Output } from '../ui/Output.tsx'
import { Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { useLog } from '../worktrees/use-log.ts'

/** A background process writes to a file, of which no event tells. */
const refreshMs = 1000

export function ProcessLog({ id }: { id: string }): ReactNode {
  const log = useLoad(id, () => api.processes.log({ id }))
  const { reload } = log
  useEffect(() => {
    const timer = setInterval(reload, refreshMs)
    return () => clearInterval(timer)
  }, [reload])
  return <Loaded load={log}>{(text) => <Output label="Log" text={text || 'No output.'} />}</Loaded>
}

export function RunLog({ workspaceId }: { workspaceId: string }): ReactNode {
  return <Loaded load={useLog(workspaceId)}>{({ run }) => <Output label="Log" text={run || 'No output.'} />}</Loaded>
}
