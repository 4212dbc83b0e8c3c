import { FolderOpen, Server, Settings, Unplug } from 'lucide-react'
import type { ReactNode } from 'react'
import { nameOf, type Machine } from '../../shared/machines.ts'
import type { Project } from '../../shared/projects.ts'
import { disconnect, routeOf } from '../actions/machines.ts'
import { pickFolderOn } from '../actions/projects.ts'
import { openDialog } from '../dialogs/current.ts'
import { LinkNotice } from '../machines/LinkNotice.tsx'
import type { MenuEntry } from '../ui/Menu.tsx'
import { SideRow } from '../ui/SideRow.tsx'
import { Spinner } from '../ui/states.tsx'
import { ProjectSection } from './ProjectSection.tsx'

export function MachineSection({ machine, projects }: { machine: Machine; projects: Project[] }): ReactNode {
  const { id, status, target } = machine
  const name = nameOf(machine)
  const isTrying = status === 'connecting' || status === 'reconnecting'
  const menu: MenuEntry[] = [
    { label: 'Open folder…', icon: FolderOpen, disabled: status !== 'connected', run: () => pickFolderOn(id) },
    {
      label: 'Connection…',
      icon: Settings,
      run: () => openDialog({ type: 'connect', request: { route: routeOf(machine), directory: null } }),
    },
    'separator',
    { label: 'Disconnect', icon: Unplug, run: () => disconnect(machine) },
  ]
  return (
    <section className="side-machine" aria-label={`Machine ${name}`}>
      <SideRow
        name={`machine ${name}`}
        menu={menu}
        className="side-button fold"
        title={`Open a folder on ${target}`}
        onClick={() => pickFolderOn(id)}
      >
        {isTrying ? <Spinner /> : <Server />}
        <span className="grow truncate">{name}</span>
        {isTrying && <span className="side-meta">{status}</span>}
      </SideRow>
      <LinkNotice machine={machine} brief />
      {projects.map((project) => (
        <ProjectSection key={project.id} project={project} />
      ))}
      {projects.length === 0 && status === 'connected' && <p className="side-note">Click its name to open a folder.</p>}
    </section>
  )
}
