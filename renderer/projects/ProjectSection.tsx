import {
  ChevronRight,
  Copy,
  FolderPlus,
  FolderSearch,
  GitBranchPlus,
  MessagesSquare,
  Plus,
  Settings,
  ShieldCheck,
  ShieldOff,
  X,
} from 'lucide-react'
import type { ReactNode } from 'react'
import type { Project } from '../../shared/projects.ts'
import { api } from '../host/api.ts'
import { isRemote } from '../host/origins.ts'
import { openDialog } from '../dialogs/current.ts'
import { Fold, useFold } from '../ui/Fold.tsx'
import { SideRow } from '../ui/SideRow.tsx'
import { closeProject, copyPath } from '../actions/projects.ts'
import { newSessionIn } from '../actions/sessions.ts'
import { SessionList } from './SessionList.tsx'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import type { MenuEntry } from '../ui/Menu.tsx'
import { useWorkspacesUnder } from '../worktrees/owners.ts'
import { WorkspaceRow } from '../worktrees/WorkspaceRow.tsx'
import { MissingFolder } from './MissingFolder.tsx'

function projectMenu(project: Project): MenuEntry[] {
  const { id: projectId, kind, trusted, directory } = project
  const hasGit = kind !== 'folder'
  const openSettings = (): void => openDialog({ type: 'settings', page: 'project', projectId })
  return [
    { label: 'New session', icon: Plus, run: () => newSessionIn(projectId) },
    hasGit && { label: 'New session in a worktree', icon: GitBranchPlus, run: () => newSessionIn(projectId, true) },
    {
      label: 'Continue a conversation…',
      icon: MessagesSquare,
      run: () => openDialog({ type: 'conversations', projectId }),
    },
    hasGit && { label: 'New worktree…', icon: FolderPlus, run: () => openDialog({ type: 'new-worktree', projectId }) },
    'separator',
    { label: 'Project settings…', icon: Settings, run: openSettings },
    trusted
      ? { label: 'Stop trusting', icon: ShieldOff, run: () => api.projects.trust({ projectId, trusted: false }) }
      : { label: 'Trust…', icon: ShieldCheck, run: openSettings },
    isRemote(projectId)
      ? { label: 'Copy path', icon: Copy, run: () => copyPath(directory) }
      : { label: 'Reveal', icon: FolderSearch, run: () => window.desktop.reveal(directory) },
    'separator',
    { label: 'Close project', icon: X, run: () => closeProject(project) },
  ]
}

export function ProjectSection({ project }: { project: Project }): ReactNode {
  const { id, name } = project
  const [open, toggle] = useFold(id, true)
  const workspaces = useWorkspacesUnder(id)
  const actions = (
    <>
      <IconButton small icon={Plus} label={`New session in ${name}`} onClick={() => attempt(newSessionIn(id))} />
      {project.kind !== 'folder' && (
        <IconButton
          small
          icon={GitBranchPlus}
          label={`New session in a worktree of ${name}`}
          onClick={() => attempt(newSessionIn(id, true))}
        />
      )}
    </>
  )
  return (
    <section aria-label={name}>
      <SideRow
        name={name}
        menu={projectMenu(project)}
        actions={actions}
        className="side-button project"
        title={project.directory}
        aria-expanded={open}
        onClick={toggle}
      >
        <ChevronRight className="chevron" />
        <span className="truncate">{name}</span>
      </SideRow>
      <MissingFolder project={project} brief />
      {open && (
        <>
          <SessionList projectId={id} />
          <Fold id={`${id}/workspaces`} label="Workspaces" count={workspaces.length} startsOpen>
            {workspaces.map((workspace) => (
              <WorkspaceRow key={workspace.id} workspace={workspace} />
            ))}
          </Fold>
        </>
      )}
    </section>
  )
}
