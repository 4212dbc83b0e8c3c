import { FolderOpen } from 'lucide-react'
import { useId, useRef, type ReactNode } from 'react'
import { hostRuleAdvice, hostRuleForm } from '../../shared/host-rule.ts'
import type { Project, ProjectSettings } from '../../shared/projects.ts'
import { api } from '../host/api.ts'
import { openDialog } from '../dialogs/current.ts'
import { useProjects } from '../state/projects.ts'
import { useSession } from '../state/session.ts'
import { Notice } from '../ui/marks.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { useLoad } from '../ui/use-load.ts'
import { AllowedList } from './AllowedList.tsx'
import { InputRow, Row, Section, SwitchRow } from './rows.tsx'
import { TrustSection } from './TrustSection.tsx'
import { projectLabel } from '../state/machines.ts'

const commands = [
  { key: 'startCommand', label: 'Start command', hint: 'Sets up each new worktree.' },
  { key: 'runCommand', label: 'Run command', hint: 'A dev server, with its port in PLEACH_PORT.' },
  { key: 'checkCommand', label: 'Check command', hint: 'Tests a merge or an attempt.' },
] as const

function objectionToRule(rule: string): string | undefined {
  const [sign] = /[|&;<>`$*]/.exec(rule.replace(/ \*$/, '')) ?? []
  return sign && `A rule with “${sign}” would never match. Give one command, which may end in “ *”.`
}

function ProjectForm({ project }: { project: Project }): ReactNode {
  const projectId = project.id
  const load = useLoad(projectId, () => api.projects.settings({ projectId }), ['project.changed'])
  const lastSave = useRef<Promise<unknown>>(Promise.resolve())

  /** The host replaces the whole record, so each change starts from what the one before it left. */
  function save(change: (settings: ProjectSettings) => Partial<ProjectSettings>): Promise<void> {
    async function write(): Promise<void> {
      const { settings } = await api.projects.settings({ projectId })
      await api.projects.saveSettings({ projectId, settings: { ...settings, ...change(settings) } })
      load.reload()
    }
    const saving = lastSave.current.then(write, write)
    lastSave.current = saving
    return saving
  }

  return (
    <Loaded load={load}>
      {({ settings, inForce, waiting, problem }) => (
        <>
          {problem && <Notice tone="danger">{problem}</Notice>}
          <TrustSection project={project} waiting={waiting} />
          <Section title="Commands">
            {commands.map(({ key, label, hint }) => (
              <InputRow
                key={key}
                label={label}
                hint={!settings[key] && inForce[key] ? `${hint} The one in .pleach.json is in force.` : hint}
                className="mono"
                placeholder={(!settings[key] && inForce[key]) || 'None'}
                title={inForce[key]}
                value={settings[key]}
                save={(text) => save(() => ({ [key]: text }))}
              />
            ))}
            <SwitchRow
              label="Start new sessions in a worktree"
              checked={settings.newSessionsInWorktree}
              save={(on) => save(() => ({ newSessionsInWorktree: on }))}
            />
          </Section>
          <AllowedList
            title="Always allowed"
            noun="rule"
            hint="A command or an MCP tool. A last * allows any arguments."
            example="npm test"
            entries={settings.allow}
            objection={objectionToRule}
            save={(change) => save(({ allow }) => ({ allow: change(allow) }))}
          />
          <AllowedList
            title="Allowed hosts"
            noun="host"
            hint="Commands in the sandbox may reach it."
            example="*.example.com"
            entries={settings.hosts}
            objection={(host) => (hostRuleForm.test(host) ? undefined : hostRuleAdvice)}
            save={(change) => save(({ hosts }) => ({ hosts: change(hosts) }))}
          />
        </>
      )}
    </Loaded>
  )
}

export function ProjectPage({ projectId }: { projectId: string | undefined }): ReactNode {
  const projects = useProjects((state) => state.projects)
  const openId = useSession(({ session }) => session?.projectId)
  const selectId = useId()
  const project = projects.find(({ id }) => id === (projectId ?? openId)) ?? projects[0]
  if (!project)
    return (
      <Empty icon={FolderOpen} title="No project is open">
        Open a folder to set its commands.
      </Empty>
    )
  return (
    <>
      <div className="settings-rows">
        <Row label="Project" hint={project.directory} controlId={selectId}>
          <select
            id={selectId}
            className="input"
            value={project.id}
            onChange={(event) => openDialog({ type: 'settings', page: 'project', projectId: event.target.value })}
          >
            {projects.map(({ id, name }) => (
              <option key={id} value={id}>
                {projectLabel({ id, name })}
              </option>
            ))}
          </select>
        </Row>
      </div>
      <ProjectForm key={project.id} project={project} />
    </>
  )
}
