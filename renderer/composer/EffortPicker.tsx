import { Gauge } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Branch } from '../../shared/sessions.ts'
import type { Effort } from '../../shared/settings.ts'
import { api } from '../host/api.ts'
import { Button } from '../ui/Button.tsx'
import { Menu } from '../ui/Menu.tsx'
import { useLoad } from '../ui/use-load.ts'

const labels: Record<Effort | 'default', string> = {
  default: 'Default',
  none: 'None',
  minimal: 'Minimal',
  low: 'Low',
  medium: 'Medium',
  high: 'High',
  xhigh: 'Extra high',
  max: 'Maximum',
}

/** How hard the model thinks. It shows only for a model that has the choice. */
export function EffortPicker({ branch, model }: { branch: Branch; model: string }): ReactNode {
  const efforts = useLoad(model, () => api.models.facts({ model }), ['settings.changed']).value?.efforts ?? []
  if (efforts.length === 0) return null
  const chosen = efforts.find((effort) => effort === branch.effort) ?? null
  const items = [null, ...efforts].map((effort) => ({
    label: labels[effort ?? 'default'],
    checked: effort === chosen,
    run: () => api.branches.configure({ branchId: branch.id, effort }),
  }))
  const name = `Reasoning effort: ${labels[chosen ?? 'default']}`
  return (
    <Menu items={items}>
      <Button small variant="ghost" className="picker optional" icon={Gauge} title={name} aria-label={name}>
        <span className="truncate">{chosen ? labels[chosen] : 'Effort'}</span>
      </Button>
    </Menu>
  )
}
