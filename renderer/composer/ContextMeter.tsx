import { FoldVertical } from 'lucide-react'
import type { ReactNode } from 'react'
import type { SlashCommand } from '../../shared/contract/setup.ts'
import { addUsage, noUsage } from '../../shared/usage.ts'
import type { Branch } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { showDetails } from '../state/layout.ts'
import { isActive } from '../ui/branch-marks.tsx'
import { selectCommit, useSession } from '../state/session.ts'
import { Button } from '../ui/Button.tsx'
import { useAttempt } from '../ui/errors.ts'
import { formatCount, formatUsage } from '../ui/format.ts'
import { Popover } from '../ui/Popover.tsx'

function inspect(): void {
  selectCommit(null)
  showDetails('context')
}

/** How full the model's context is, and what the branch and the session have cost. `commands` are another agent's. */
export function ContextMeter({
  branch,
  commands,
}: {
  branch: Branch
  commands: readonly SlashCommand[] | null
}): ReactNode {
  const branches = useSession((state) => state.branches)
  const [compacting, start] = useAttempt()
  const { context, usage } = branch
  const sessionUsage = formatUsage(branches.map((each) => each.usage).reduce(addUsage, noUsage))
  if (!context && !sessionUsage) return null
  const percent = context ? Math.min(Math.round((100 * context.tokens) / context.window), 100) : 0
  const trigger = (
    <Button
      small
      variant="ghost"
      className={percent >= 80 ? 'meter full' : 'meter'}
      aria-label={`Context ${percent}% full, and cost`}
    >
      <svg width="14" height="14" viewBox="0 0 14 14" fill="none" strokeWidth="2" aria-hidden="true">
        <circle cx="7" cy="7" r="5.5" stroke="var(--border-strong)" />
        <circle
          cx="7"
          cy="7"
          r="5.5"
          stroke="currentColor"
          pathLength={100}
          strokeDasharray={`${percent} 100`}
          transform="rotate(-90 7 7)"
        />
      </svg>
      {context && `${percent}%`}
    </Button>
  )
  // Another agent keeps its own context, so only it can compact that.
  const own = commands?.find(({ name }) => name === 'compact' || name === 'compress')
  const compact = (): Promise<unknown> =>
    own
      ? api.turns.send({ branchId: branch.id, prompt: `/${own.name}` })
      : api.branches.compact({ branchId: branch.id })
  const facts = {
    Context: context ? `${formatCount(context.tokens)} of ${formatCount(context.window)} tokens` : 'Not known',
    'This branch': formatUsage(usage) || 'No tokens',
    'This session': sessionUsage || 'No tokens',
  }
  return (
    <Popover label="Context and cost" trigger={trigger}>
      <dl>
        {Object.entries(facts).map(([name, value]) => (
          <div key={name} className="row meter-fact">
            <dt className="grow muted">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div className="row">
        <Button small onClick={inspect}>
          Inspect
        </Button>
        {(!commands || own) && (
          <Button
            small
            icon={FoldVertical}
            busy={compacting}
            disabled={isActive(branch)}
            onClick={() => start(compact)}
          >
            Compact now
          </Button>
        )}
      </div>
    </Popover>
  )
}
