import { Square } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import type { Running, Server } from '../../shared/contract/servers.ts'
import type { Workspace } from '../../shared/projects.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Output } from '../ui/Output.tsx'
import { ProcessLog, RunLog } from './ServerLog.tsx'
import type { PageState } from './use-page.ts'

interface DrawerProps {
  workspace: Workspace
  running: Running | undefined
  server: Server | undefined
  messages: PageState['console']
}

/** Below a page: its server's log, and its console. */
export function Drawer({ workspace, running, server, messages }: DrawerProps): ReactNode {
  const { id: workspaceId, runCommandActive, runCommandFailed } = workspace
  const { processes = [] } = running ?? {}
  const announcer = processes.find(({ id }) => id === server?.processId)
  const process = announcer ?? (runCommandActive ? undefined : processes.at(-1))
  const [chosen, setChosen] = useState<'log' | 'console' | null>()
  // Until there is a page, the log is what shows why.
  const open = chosen === undefined && !server && (runCommandActive || runCommandFailed || process) ? 'log' : chosen
  const errors = messages.filter(({ isError }) => isError).length
  const tab = (name: 'log' | 'console', label: string): ReactNode => (
    <Button small variant="ghost" aria-pressed={open === name} onClick={() => setChosen(open === name ? null : name)}>
      {label}
    </Button>
  )
  const stop = (): Promise<unknown> =>
    process ? api.processes.stop({ id: process.id }) : api.worktrees.stopRun({ workspaceId })
  return (
    <div className="preview-drawer">
      <div className="row small">
        {tab('log', 'Log')}
        {tab('console', errors > 0 ? `Console (${errors})` : 'Console')}
        <code className="grow truncate muted" title={process?.command}>
          {process?.command}
        </code>
        {(process || runCommandActive) && (
          <Button small variant="ghost" icon={Square} onClick={() => attempt(stop())}>
            Stop
          </Button>
        )}
      </div>
      {open === 'log' && (process ? <ProcessLog id={process.id} /> : <RunLog workspaceId={workspaceId} />)}
      {open === 'console' && (
        <Output label="Console" text={messages.map(({ text }) => text).join('\n') || 'No messages.'} />
      )}
    </div>
  )
}
