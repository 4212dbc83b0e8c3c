import type { ReactNode } from 'react'
import type { ShipChoice, ShipConflict, ShipStatus } from '../../shared/contract/ship.ts'
import { Segmented } from '../ui/Segmented.tsx'

interface Props {
  conflict: ShipConflict
  status: ShipStatus
  choice: ShipChoice | undefined
  onChoose: (choice: ShipChoice) => void
}

export function ConflictChoice({ conflict, status, choice, onChoose }: Props): ReactNode {
  const names = { ours: status.branch ?? 'HEAD', theirs: status.mergingFrom ?? 'Incoming' }
  const sides = (['ours', 'theirs'] as const).map((side) => ({
    value: side,
    label: conflict[side] ? names[side] : `Delete, as in ${names[side]}`,
  }))
  return (
    <div className="ship-choice">
      <Segmented<ShipChoice>
        label={`Choice for ${conflict.path}`}
        value={choice}
        options={[...sides, { value: 'edited', label: 'As on disk' }]}
        onChange={onChoose}
      />
    </div>
  )
}
