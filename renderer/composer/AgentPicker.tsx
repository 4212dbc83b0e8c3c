import { Bot, Settings } from 'lucide-react'
import type { ReactNode } from 'react'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { openDialog } from '../dialogs/current.ts'
import { useSettings } from '../state/settings.ts'
import { Button } from '../ui/Button.tsx'
import { Menu, type MenuEntry } from '../ui/Menu.tsx'

const openSettings = (): void => openDialog({ type: 'settings', page: 'agents' })

export function AgentPicker({ agent, onChange }: { agent: string; onChange: (agent: string) => unknown }): ReactNode {
  const agents = useSettings((state) => state.agents)
  const name = agents.find(({ id }) => id === agent)?.name ?? agent
  const items: MenuEntry[] = agents.map(({ id, name: label, installed }) => ({
    label,
    hint: installed ? undefined : 'Not installed',
    checked: id === agent,
    run: installed ? () => onChange(id) : openSettings,
  }))
  return (
    <Menu items={[...items, 'separator', { label: 'Set up agents…', icon: Settings, run: openSettings }]}>
      <Button
        small
        variant="ghost"
        className={agent === builtInAgent ? 'picker optional' : 'picker'}
        title="Agent"
        icon={Bot}
        aria-label={`Agent: ${name}`}
      >
        <span className="truncate">{name}</span>
      </Button>
    </Menu>
  )
}
