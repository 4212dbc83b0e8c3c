import {
  FlaskConical,
  FolderOpen,
  GitBranchPlus,
  Inbox,
  MessagesSquare,
  Search,
  Server,
  Settings,
  SquarePen,
  type LucideIcon,
} from 'lucide-react'
import type { ReactNode } from 'react'
import type { WindowCommand } from '../../shared/desktop.ts'
import { thisMachine } from '../../shared/machines.ts'
import { machineOf } from '../host/origins.ts'
import { useInbox } from '../state/inbox.ts'
import { useMachines } from '../state/machines.ts'
import { MachineSection } from '../projects/MachineSection.tsx'
import { ProjectSection } from '../projects/ProjectSection.tsx'
import { useProjects } from '../state/projects.ts'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Logo } from '../ui/Logo.tsx'
import { Badge } from '../ui/marks.tsx'
import { Menu } from '../ui/Menu.tsx'
import { useSession } from '../state/session.ts'
import { shortcutOf } from '../ui/accelerators.ts'
import { runCommand } from '../actions/commands.ts'
import './sidebar.css'

function CommandRow({
  command,
  icon: Icon,
  label,
  children,
}: {
  command: WindowCommand
  icon: LucideIcon
  label: string
  children?: ReactNode
}): ReactNode {
  return (
    <button
      type="button"
      className="list-row side-button"
      title={shortcutOf(command)}
      onClick={() => attempt(runCommand(command))}
    >
      <Icon />
      <span className="grow">{label}</span>
      {children}
    </button>
  )
}

const newItems = [
  { command: 'new-session', label: 'New session', icon: SquarePen, needsSession: true },
  { command: 'new-worktree-session', label: 'New session in a worktree', icon: GitBranchPlus, needsSession: true },
  { command: 'new-scratch-session', label: 'New scratch session', icon: FlaskConical, needsSession: false },
  { command: 'continue-conversation', label: 'Continue a conversation…', icon: MessagesSquare, needsSession: true },
  { command: 'open-folder', label: 'Open folder…', icon: FolderOpen, needsSession: false },
  { command: 'connect', label: 'Connect to a machine…', icon: Server, needsSession: false },
] as const

export function Sidebar(): ReactNode {
  const projects = useProjects((state) => state.projects)
  const machines = useMachines()
  const projectsOn = (machineId: string): typeof projects => projects.filter(({ id }) => machineOf(id) === machineId)
  const waiting = useInbox((items) => items.length)
  const inSession = useSession(({ session }) => session !== null)
  const items = newItems.map(({ command, label, icon, needsSession }) => ({
    label,
    icon,
    hint: shortcutOf(command),
    disabled: needsSession && !inSession,
    run: () => runCommand(command),
  }))
  return (
    <nav className="pane sidebar" aria-label="Projects">
      <div className="sidebar-top">
        <Logo size={18} />
        <strong className="grow">Pleach</strong>
        <Menu items={items}>
          <IconButton icon={SquarePen} label="New" />
        </Menu>
      </div>
      <div className="sidebar-group">
        <CommandRow command="inbox" icon={Inbox} label="Needs you">
          {waiting > 0 && <Badge tone="warning">{waiting}</Badge>}
        </CommandRow>
        <CommandRow command="search" icon={Search} label="Search" />
      </div>
      <div className="sidebar-group sidebar-projects">
        {projects.length + machines.length === 0 && (
          <p className="side-note">The folders that you open are listed here.</p>
        )}
        {projectsOn(thisMachine).map((project) => (
          <ProjectSection key={project.id} project={project} />
        ))}
        {machines.map((machine) => (
          <MachineSection key={machine.id} machine={machine} projects={projectsOn(machine.id)} />
        ))}
      </div>
      <div className="sidebar-group sidebar-bottom">
        <CommandRow command="open-folder" icon={FolderOpen} label="Open folder" />
        <IconButton icon={Server} label="Connect to a machine" onClick={() => attempt(runCommand('connect'))} />
        <IconButton icon={Settings} label="Settings" onClick={() => attempt(runCommand('settings'))} />
      </div>
    </nav>
  )
}
