import type { ReactNode } from 'react'
import type { Limits, Settings } from '../../shared/settings.ts'
import { NumberRow, Section } from './rows.tsx'

/** A number in the settings. The other fields are `NumberRow`'s. */
interface Limit {
  readonly path: ['limits', keyof Limits] | ['subAgents', 'parallel' | 'depth']
  readonly label: string
  readonly hint?: string
  readonly unit?: string
  readonly wholeFrom?: number
}

/** Limits by the title of their section. */
export type LimitTable = Readonly<Record<string, readonly Limit[]>>

export function LimitSections({ table, settings }: { table: LimitTable; settings: Settings }): ReactNode {
  const valueAt = (path: Limit['path']): number | null =>
    path[0] === 'limits' ? settings.limits[path[1]] : settings.subAgents[path[1]]
  return Object.entries(table).map(([title, limits]) => (
    <Section key={title} title={title}>
      {limits.map((limit) => (
        <NumberRow key={limit.label} {...limit} value={valueAt(limit.path)} />
      ))}
    </Section>
  ))
}
