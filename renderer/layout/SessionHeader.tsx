import { Ellipsis, GitPullRequestArrow, Globe, PanelLeft, PanelRight, SquareTerminal } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Session } from '../../shared/sessions.ts'
import { togglePreview } from '../actions/preview.ts'
import { sessionMenu } from '../actions/sessions.ts'
import { CheckLink } from '../checks/marks.tsx'
import { BranchSwitcher } from '../sessions/BranchSwitcher.tsx'
import { openShip } from '../dialogs/ship.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { Menu } from '../ui/Menu.tsx'
import { Segmented } from '../ui/Segmented.tsx'
import { useRunning } from '../state/servers.ts'
import { togglePane, useLayout } from '../state/layout.ts'
import { useSession } from '../state/session.ts'
import { nameOf } from '../../shared/machines.ts'
import { machineOf } from '../host/origins.ts'
import { useMachine } from '../state/machines.ts'
import { Badge } from '../ui/marks.tsx'

const views = [
  { value: 'chat', label: 'Chat' },
  { value: 'graph', label: 'Graph' },
  { value: 'both', label: 'Both' },
] as const

export function SessionHeader({ session, workspaceId }: { session: Session; workspaceId: string }): ReactNode {
  const branchId = useSession((state) => state.branchId) ?? session.mainBranchId
  const { view, sidebar, details, terminal, preview } = useLayout()
  const machine = useMachine(machineOf(session.id))
  const port = useRunning(workspaceId)?.servers[0]?.port
  return (
    <header className="bar session-header">
      <IconButton icon={PanelLeft} label="Sidebar" aria-pressed={sidebar} onClick={() => togglePane('sidebar')} />
      <h1 className="truncate" title={session.title}>
        {session.title}
      </h1>
      {machine && <Badge title={`This session runs on ${nameOf(machine)}`}>{nameOf(machine)}</Badge>}
      <BranchSwitcher />
      <Menu items={sessionMenu(session)}>
        <IconButton icon={Ellipsis} label="Session actions" />
      </Menu>
      <span className="grow" />
      <Segmented label="View" value={view} options={views} onChange={(next) => useLayout.setState({ view: next })} />
      <span className="bar-divider" />
      <CheckLink compact branchId={branchId} />
      <Button variant="ghost" icon={GitPullRequestArrow} onClick={() => openShip(workspaceId)}>
        Ship
      </Button>
      {port ? (
        <Button
          variant="ghost"
          icon={Globe}
          aria-label={`Dev server :${port}`}
          title="Dev server"
          aria-pressed={preview}
          onClick={togglePreview}
        >
          :{port}
        </Button>
      ) : (
        <IconButton icon={Globe} label="Dev server" aria-pressed={preview} onClick={togglePreview} />
      )}
      <IconButton
        icon={SquareTerminal}
        label="Terminal"
        aria-pressed={terminal}
        onClick={() => togglePane('terminal')}
      />
      <IconButton icon={PanelRight} label="Details" aria-pressed={details} onClick={() => togglePane('details')} />
    </header>
  )
}
