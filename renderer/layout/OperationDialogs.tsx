import { lazy, Suspense, type ReactNode } from 'react'
import { useOpenBlame } from '../dialogs/blame.ts'
import { useOpenDiff } from '../dialogs/diff.ts'
import { useOpenShip } from '../dialogs/ship.ts'
import { useOperationDialogs } from '../dialogs/operations.ts'

const BestOfDialog = lazy(() => import('../merge/BestOfDialog.tsx'))
const MergeDialog = lazy(() => import('../merge/MergeDialog.tsx'))
const PlanDialog = lazy(() => import('../merge/PlanDialog.tsx'))
const BlameDialog = lazy(() => import('../review/BlameDialog.tsx'))
const DiffDialog = lazy(() => import('../review/DiffDialog.tsx'))
const ShipDialog = lazy(() => import('../ship/ShipDialog.tsx'))

/** Each dialog's code loads when it first opens. One may open above another, as a diff does above Ship. */
export function OperationDialogs(): ReactNode {
  const { plan, merge, bestOfGroupId } = useOperationDialogs()
  const diff = useOpenDiff()
  const blamed = useOpenBlame()
  const shipped = useOpenShip()
  return (
    <>
      <Suspense>{bestOfGroupId && <BestOfDialog groupId={bestOfGroupId} />}</Suspense>
      <Suspense>{shipped && <ShipDialog workspaceId={shipped} />}</Suspense>
      <Suspense>{merge && <MergeDialog request={merge} />}</Suspense>
      <Suspense>{diff && <DiffDialog {...diff} />}</Suspense>
      <Suspense>{plan && <PlanDialog key={plan.id} request={plan} />}</Suspense>
      <Suspense>{blamed && <BlameDialog key={blamed.path} file={blamed} />}</Suspense>
    </>
  )
}
