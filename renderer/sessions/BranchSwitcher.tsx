import { ChevronDown, GitMerge } from 'lucide-react'
import type { ReactNode } from 'react'
import { openMerge } from '../actions/merge.ts'
import { Button } from '../ui/Button.tsx'
import { Menu, type MenuEntry } from '../ui/Menu.tsx'
import { branchColour, branchStatuses } from '../ui/branch-marks.tsx'
import { currentBranch, selectBranch, useSession } from '../state/session.ts'

const kinds = { main: '', 'sub-agent': 'Sub-agent', fork: 'Fork', rewound: 'Set aside' }

export function BranchSwitcher(): ReactNode {
  const branches = useSession((state) => state.branches)
  const current = useSession(currentBranch)
  if (!current || branches.length < 2) return null
  const items: MenuEntry[] = branches.map(({ id, label, kind, status }) => ({
    label,
    hint: [kinds[kind], status !== 'idle' && branchStatuses[status].label].filter(Boolean).join(' · '),
    checked: id === current.id,
    run: () => selectBranch(id),
  }))
  return (
    <Menu items={[...items, 'separator', { label: 'Merge branches…', icon: GitMerge, run: () => openMerge({}) }]}>
      <Button small className="branch-switcher" aria-label={`Branch: ${current.label}`}>
        <span className="branch-dot" style={{ color: branchColour(branches, current.id) }} />
        <span className="truncate">{current.label}</span>
        <ChevronDown className="muted" />
      </Button>
    </Menu>
  )
}
