import { RotateCcw, SquareTerminal, X } from 'lucide-react'
import { useEffect, useRef, useState, type ReactNode } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { api, hasCode } from '../host/api.ts'
import { togglePane, useShellWanted } from '../state/layout.ts'
import { useWorkspace } from '../state/projects.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { recoverFocus } from '../ui/focus.ts'
import { Notice } from '../ui/marks.tsx'
import { Loading } from '../ui/states.tsx'
import { showShell } from './screen.ts'
import '@xterm/xterm/css/xterm.css'
import './terminal.css'

function Shell({ workspaceId, onRestart }: { workspaceId: string; onRestart: () => void }): ReactNode {
  const element = useRef<HTMLDivElement>(null)
  const [ending, setEnding] = useState<string>()
  useEffect(() => {
    const mounted = new AbortController()
    function end(text: string): void {
      if (!mounted.signal.aborted) setEnding(text)
    }
    if (element.current) {
      showShell(element.current, workspaceId, mounted.signal).then(
        () => end('The shell has exited.'),
        (error: unknown) => end(hasCode(error, 'HostError') ? 'The shell ended with its host.' : messageOf(error)),
      )
    }
    return () => mounted.abort()
  }, [workspaceId])

  return (
    <>
      <div className="terminal-screen" ref={element} />
      {ending && (
        <Notice
          action={
            <Button small onClick={onRestart}>
              New shell
            </Button>
          }
        >
          {ending}
        </Notice>
      )}
    </>
  )
}

export function TerminalPane({ workspaceId }: { workspaceId: string }): ReactNode {
  const workspace = useWorkspace(workspaceId)
  const [shells, setShells] = useState(0)
  useEffect(() => recoverFocus, [])
  function restart(): void {
    useShellWanted.setState(true, true)
    attempt(api.terminals.close({ workspaceId }).then(() => setShells(shells + 1)))
  }
  return (
    <div className="terminal-pane">
      <div className="terminal-bar row small">
        <SquareTerminal className="muted" />
        <span className="truncate">{workspace?.name}</span>
        <code className="grow truncate muted">{workspace && `PLEACH_PORT=${workspace.port}`}</code>
        <IconButton small icon={RotateCcw} label="Restart the shell" onClick={restart} />
        <IconButton small icon={X} label="Hide the terminal" onClick={() => togglePane('terminal')} />
      </div>
      {workspace?.status === 'creating' ? (
        <Loading label="Waiting for the worktree’s files…" />
      ) : (
        <Shell key={`${workspaceId} ${shells}`} workspaceId={workspaceId} onRestart={restart} />
      )}
    </div>
  )
}
