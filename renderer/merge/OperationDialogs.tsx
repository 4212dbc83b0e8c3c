import { lazy, Suspense, type ReactNode } from 'react'
import { useOpenDiff } from '../review/actions.ts'
import { useOpenShip } from '../ship/actions.ts'
import { useOperationDialogs } from './dialogs.ts'

const BestOfDialog = lazy(() => import('./BestOfDialog.tsx'))
const MergeDialog = lazy(() => import('./MergeDialog.tsx'))
const PlanDialog = lazy(() => import('./PlanDialog.tsx'))
const DiffDialog = lazy(() => import('../review/DiffDialog.tsx'))
const ShipDialog = lazy(() => import('../ship/ShipDialog.tsx'))

/** Each dialog's code loads when it first opens. One may open above another, as a diff does above Ship. */
export function OperationDialogs(): ReactNode {
  const { plan, merge, bestOfGroupId } = useOperationDialogs()
  const diff = useOpenDiff()
  const shipped = useOpenShip()
  return (
    <>
      <Suspense>{bestOfGroupId && <BestOfDialog groupId={bestOfGroupId} />}</Suspense>
      <Suspense>{shipped && <ShipDialog workspaceId={shipped} />}</Suspense>
      <Suspense>{merge && <MergeDialog request={merge} />}</Suspense>
      <Suspense>{diff && <DiffDialog {...diff} />}</Suspense>
      <Suspense>{plan && <PlanDialog key={plan.id} request={plan} />}</Suspense>
    </>
  )
}
