import type { Outcome } from '../../shared/sessions.ts'
import { useOperationDialogs, type PlanRequest } from '../dialogs/operations.ts'
import { reportError } from '../ui/errors.ts'
import { withConsent } from './consent.ts'

export type Planned = Omit<PlanRequest, 'id' | 'settle'>

export function preview(planned: Planned): Promise<Outcome | null> {
  useOperationDialogs.getState().plan?.settle(null)
  return new Promise((resolve) => {
    function settle(applied: Outcome | null): void {
      useOperationDialogs.setState({ plan: null })
      resolve(applied)
    }
    useOperationDialogs.setState({ plan: { ...planned, id: crypto.randomUUID(), settle } })
  })
}

/** A clean plan is applied at once, and a conflict opens its preview. Null when nothing was applied. */
export async function applyOrPreview(planned: Planned): Promise<Outcome | null> {
  try {
    const outcome = await withConsent((stopRunning) => planned.run({ stopRunning }))
    return outcome?.status === 'conflict' ? await preview(planned) : outcome
  } catch (error) {
    reportError(error)
    return null
  }
}
