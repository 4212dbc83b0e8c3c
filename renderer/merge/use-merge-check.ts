import { useEffect } from 'react'
import type { CheckState } from '../../shared/checks.ts'
import type { Api } from '../../shared/contract/index.ts'
import { unlessStopped } from '../actions/checks.ts'
import { useCheck } from '../checks/use-check.ts'
import { api } from '../host/api.ts'
import { useLoad } from '../ui/use-load.ts'
import { useCancel } from './use-cancel.ts'

type Request = Parameters<Api['checks']['ofMerge']>[0]

/** The check on a merge's result, which the forecast may have run already. `preview` is unset while it has no result. */
export function useMergeCheck(
  request: Request,
  preview: object | undefined,
): { check: CheckState | null; run: (again: boolean) => Promise<void> } {
  const key = preview ? JSON.stringify(request) : ''
  const { value, reload } = useLoad(key, async () => preview && api.checks.ofMerge(request))
  // A new preview may be of other files, even where it shows the same changes.
  useEffect(reload, [preview, reload])
  const { run } = useCancel()
  return {
    check: useCheck(value?.id),
    run(again) {
      reload()
      return unlessStopped(run((call) => api.operations.checkMerge({ ...request, again }, call)))
    },
  }
}
