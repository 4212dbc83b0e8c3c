import { BookOpen, Bot, Cpu, FolderCog, Gauge, HardDrive, KeyRound, Plug, SlidersHorizontal } from 'lucide-react'
import { Tabs } from 'radix-ui'
import { useEffect, useState, type ReactNode } from 'react'
import { closeDialog, openDialog, type SettingsPage } from '../dialogs/current.ts'
import { Dialog } from '../ui/Dialog.tsx'
import { attempt } from '../ui/errors.ts'
import { Notice } from '../ui/marks.tsx'
import { AgentsPage } from './AgentsPage.tsx'
import { GeneralPage } from './GeneralPage.tsx'
import { LimitsPage } from './LimitsPage.tsx'
import { McpPage } from './McpPage.tsx'
import { ModelsPage } from './ModelsPage.tsx'
import { ProjectPage } from './ProjectPage.tsx'
import { ProvidersPage } from './ProvidersPage.tsx'
import './settings.css'
import { SetupPage } from './SetupPage.tsx'
import { StoragePage } from './StoragePage.tsx'
import { readSettingsFile, useSettings } from '../state/settings.ts'
import { machineOf, pinMachine, useShownMachine } from '../host/origins.ts'
import { machineName } from '../state/machines.ts'

interface SettingsProps {
  page: SettingsPage
  projectId?: string
}

/** It keeps to the project's machine, or the one that it was opened on: a key typed for one must not reach another. */
export default function SettingsDialog({ page, projectId }: SettingsProps): ReactNode {
  const shown = useShownMachine()
  const [first] = useState(shown)
  const machineId = projectId ? machineOf(projectId) : first
  useEffect(() => pinMachine(machineId), [machineId])
  return shown === machineId && <Pages key={machineId} page={page} projectId={projectId} />
}

function Pages({ page, projectId }: SettingsProps): ReactNode {
  const { settings, problem } = useSettings()
  const machine = machineName(useShownMachine())
  useEffect(() => attempt(readSettingsFile()), [])
  if (!settings) return null
  const pages = [
    { id: 'general', label: 'General', icon: SlidersHorizontal, content: <GeneralPage settings={settings} /> },
    { id: 'providers', label: 'Providers', icon: KeyRound, content: <ProvidersPage settings={settings} /> },
    { id: 'models', label: 'Models', icon: Cpu, content: <ModelsPage settings={settings} /> },
    { id: 'agents', label: 'Agents', icon: Bot, content: <AgentsPage settings={settings} /> },
    { id: 'project', label: 'Project', icon: FolderCog, content: <ProjectPage projectId={projectId} /> },
    { id: 'setup', label: 'Your set-up', icon: BookOpen, content: <SetupPage projectId={projectId} /> },
    { id: 'mcp', label: 'MCP servers', icon: Plug, content: <McpPage projectId={projectId} /> },
    { id: 'limits', label: 'Limits', icon: Gauge, content: <LimitsPage settings={settings} /> },
    { id: 'storage', label: 'Storage', icon: HardDrive, content: <StoragePage settings={settings} /> },
  ] as const
  const show = (id: SettingsPage): void => openDialog({ type: 'settings', page: id, projectId })
  return (
    <Dialog title={machine ? `Settings on ${machine}` : 'Settings'} size="large" flush onClose={closeDialog}>
      <Tabs.Root className="settings" orientation="vertical" value={page}>
        <Tabs.List aria-label="Settings pages">
          {pages.map(({ id, label, icon: Icon }) => (
            <Tabs.Trigger key={id} value={id} className="list-row side-button" onFocus={() => show(id)}>
              <Icon />
              {label}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        {pages.map(({ id, content }) => (
          <Tabs.Content key={id} value={id}>
            {problem && <Notice tone="danger">{problem}</Notice>}
            {content}
          </Tabs.Content>
        ))}
      </Tabs.Root>
    </Dialog>
  )
}
