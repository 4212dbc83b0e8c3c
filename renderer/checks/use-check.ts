import { useEffect } from 'react'
import type { CheckState } from '../../shared/checks.ts'
import { api } from '../host/api.ts'
import { useLoad } from '../ui/use-load.ts'

const outputEveryMs = 400

/** A check with its output, which grows while it runs. Null while it has none to show. */
export function useCheck(id: string | undefined): CheckState | null {
  const { value, reload } = useLoad(id ?? '', async () => (id ? api.checks.get({ id }) : null), ['check.changed'])
  useEffect(() => {
    const timer = value?.status === 'running' ? setTimeout(reload, outputEveryMs) : undefined
    return () => clearTimeout(timer)
  }, [value, reload])
  return value ?? null
}
