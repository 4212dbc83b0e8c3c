import type { ReactNode } from 'react'
import type { CheckState } from '../../shared/checks.ts'
import { isUnderWay } from '../state/checks.ts'
import { Notice } from '../ui/marks.tsx'
import { Output } from '../ui/Output.tsx'

export function CheckOutput({ check }: { check: CheckState | null }): ReactNode {
  if (!check) return null
  if (check.status === 'held')
    return <Notice tone="warning">{check.output} If you run it, it runs with your own rights.</Notice>
  const silence = check.status === 'queued' ? 'Waiting for other checks…' : isUnderWay(check) ? 'Running…' : ''
  return <Output label="The check’s output" text={check.output || silence || 'The command printed nothing.'} />
}
