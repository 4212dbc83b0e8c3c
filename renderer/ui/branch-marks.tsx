import type { ReactNode } from 'react'
import type { Branch } from '../../shared/sessions.ts'
import { Badge, type Tone } from './marks.tsx'

const laneColours = 8

/** A branch's colour, the same in the chat and in the graph. Only the main branch has the accent. */
export function branchColour(branches: readonly Branch[], branchId: string): string {
  const index = branches.filter(({ kind }) => kind !== 'main').findIndex(({ id }) => id === branchId)
  return `var(--lane-${index === -1 ? 0 : 1 + (index % (laneColours - 1))})`
}

export function isActive({ status }: Branch): boolean {
  return status === 'queued' || status === 'running' || status === 'waiting'
}

export const branchStatuses: Record<Branch['status'], { label: string; tone: Tone }> = {
  idle: { label: 'Idle', tone: 'neutral' },
  queued: { label: 'Queued', tone: 'neutral' },
  running: { label: 'Running', tone: 'accent' },
  waiting: { label: 'Waiting', tone: 'warning' },
  done: { label: 'Done', tone: 'success' },
  failed: { label: 'Failed', tone: 'danger' },
  interrupted: { label: 'Stopped', tone: 'warning' },
  merged: { label: 'Merged', tone: 'neutral' },
  discarded: { label: 'Discarded', tone: 'neutral' },
}

export function BranchStatus({ branch }: { branch: Branch }): ReactNode {
  const { label, tone } = branchStatuses[branch.status]
  return <Badge tone={tone}>{label}</Badge>
}
