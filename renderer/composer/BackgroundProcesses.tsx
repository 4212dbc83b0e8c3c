import { Activity } from 'lucide-react'
import type { ReactNode } from 'react'
import { api } from '../host/api.ts'
import { useWorkspace } from '../state/projects.ts'
import { Age } from '../ui/Age.tsx'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { plural } from '../ui/format.ts'
import { Popover } from '../ui/Popover.tsx'
import { useLoad } from '../ui/use-load.ts'
import { machineOf } from '../host/origins.ts'

/** What shell commands left running in a workspace. */
export function BackgroundProcesses({ workspaceId }: { workspaceId: string | undefined }): ReactNode {
  const root = useWorkspace(workspaceId)?.directory
  const { value = [] } = useLoad(machineOf(workspaceId), () => api.processes.list(), ['processes.changed'])
  const processes = value.filter(
    ({ directory }) => directory === root || ['/', '\\'].some((slash) => directory.startsWith(`${root}${slash}`)),
  )
  if (processes.length === 0) return null
  const label = plural(processes.length, 'background process', 'background processes')
  return (
    <Popover
      label="Background processes"
      trigger={
        <Button small variant="ghost" icon={Activity} aria-label={label} title={label}>
          {processes.length}
        </Button>
      }
    >
      <h2>Still running</h2>
      {processes.map(({ id, command, startedAt }) => (
        <div key={id} className="row">
          <code className="grow truncate" title={command}>
            {command}
          </code>
          <Age className="muted small" time={startedAt} />
          <Button small onClick={() => attempt(api.processes.stop({ id }))}>
            Stop
          </Button>
        </div>
      ))}
    </Popover>
  )
}
