import { Info } from 'lucide-react'
import type { ReactNode } from 'react'
import { checkSandbox, useNoSandbox } from '../state/sandbox.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/errors.ts'
import { Popover } from '../ui/Popover.tsx'
import { Remedy } from '../ui/Remedy.tsx'

/** Says why the mode Auto asks about commands here. */
export function NoSandboxHint(): ReactNode {
  const noSandbox = useNoSandbox()
  if (!noSandbox) return null
  const line = 'No sandbox, so commands ask'
  const trigger = (
    <Button small variant="ghost" className="picker optional no-sandbox" icon={Info} aria-label={line} title={line}>
      <span className="truncate">{line}</span>
    </Button>
  )
  return (
    <Popover label="No sandbox" trigger={trigger}>
      <p className="small">
        <Remedy noSandbox={noSandbox} />
      </p>
      <Button small onClick={() => attempt(checkSandbox())}>
        Check again
      </Button>
    </Popover>
  )
}
