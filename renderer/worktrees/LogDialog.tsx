import { Play, RotateCw, ScrollText, Square } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { retryLeavesSandbox } from '../../shared/set-up-text.ts'
import { api } from '../host/api.ts'
import { closeDialog } from '../dialogs/current.ts'
import { useWorkspace } from '../state/projects.ts'
import { Button } from '../ui/Button.tsx'
import { Dialog } from '../ui/Dialog.tsx'
import { attempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { Output } from '../ui/Output.tsx'
import { Segmented } from '../ui/Segmented.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { useReadableName } from './owners.ts'
import { ProgressNotice } from './ProgressNotice.tsx'
import { useLog } from './use-log.ts'
import './worktrees.css'

const sources = [
  { value: 'setup', label: 'Set-up' },
  { value: 'run', label: 'Run command' },
] as const

export function LogDialog({ workspaceId }: { workspaceId: string }): ReactNode {
  const workspace = useWorkspace(workspaceId)
  const [source, setSource] = useState<'setup' | 'run'>(
    workspace?.runCommandActive || workspace?.runCommandFailed ? 'run' : 'setup',
  )
  const [startCommand, setStartCommand] = useState<string>()
  const log = useLog(workspaceId)
  const name = useReadableName(workspace)
  if (!workspace) return null
  const { port, setup, status, message, runCommandActive } = workspace
  const canRetry = setup !== 'running' && status === 'ready'
  const retrySetup = (): void => attempt(api.worktrees.retrySetup({ workspaceId, startCommand }))
  const ownCommand = log.value?.startCommand ?? null
  const retry = (
    <>
      {ownCommand !== null && (
        <input
          className="input grow"
          aria-label="Start command"
          placeholder="Its own start command"
          spellCheck={false}
          readOnly={!canRetry}
          value={startCommand ?? ownCommand}
          onChange={(event) => setStartCommand(event.target.value)}
          onKeyDown={({ key }) => {
            if (key === 'Enter' && canRetry) retrySetup()
          }}
        />
      )}
      <Button icon={RotateCw} disabled={!canRetry} onClick={retrySetup}>
        {message?.includes(retryLeavesSandbox) ? 'Retry outside the sandbox' : 'Retry'}
      </Button>
    </>
  )
  const startOrStop = (
    <Button
      icon={runCommandActive ? Square : Play}
      onClick={() => attempt(api.worktrees[runCommandActive ? 'stopRun' : 'startRun']({ workspaceId }))}
    >
      {runCommandActive ? 'Stop' : 'Start'}
    </Button>
  )
  return (
    <Dialog
      title={`Log of ${name}`}
      description={`Its commands get PLEACH_PORT=${port}.`}
      size="medium"
      onClose={closeDialog}
    >
      <div className="row">
        <Segmented label="Log" value={source} options={sources} onChange={setSource} />
        {(source === 'run' || ownCommand === null) && <span className="grow" />}
        {source === 'run' ? startOrStop : workspace.kind === 'worktree' && retry}
      </div>
      <ProgressNotice workspace={workspace} />
      {message && (
        <Notice tone={status === 'failed' || setup === 'failed' ? 'danger' : 'warning'}>
          {/* A failed command's last lines follow its first, and the log below has them all. */}
          {setup === 'failed' ? message.replace(/([Mm]end it, then retry\.)[^]*/, '$1') : message}
        </Notice>
      )}
      {setup === 'untrusted' && <Notice tone="warning">The project’s start command waits until you trust it.</Notice>}
      <div className="worktree-log">
        <Loaded load={log}>
          {(texts) =>
            texts[source] ? (
              <Output label="Output" text={texts[source]} />
            ) : (
              <Empty icon={ScrollText} title="No output">
                Start and run commands are set in the project’s settings.
              </Empty>
            )
          }
        </Loaded>
      </div>
    </Dialog>
  )
}
