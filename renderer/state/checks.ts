import { create } from 'zustand'
import type { CheckMark, SessionChecks } from '../../shared/checks.ts'
import { api, hasCode } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { machineOf } from '../host/origins.ts'
import { onOutsideChanges } from '../host/outside-changes.ts'
import { attempt } from '../ui/errors.ts'
import { useSession } from './session.ts'

const none: SessionChecks = { command: '', awaitsTrust: false, marks: {}, breakages: [], trying: [] }

/** How the open session stands with its project's check. */
export const useChecks = create<SessionChecks>(() => none)

/** Of a commit or a branch. */
export function useMark(ownerId: string): CheckMark | undefined {
  const id = useChecks(({ marks }) => marks[ownerId]?.id)
  const status = useChecks(({ marks }) => marks[ownerId]?.status)
  return id && status ? { id, status } : undefined
}

export function isUnderWay(check: Pick<CheckMark, 'status'> | null | undefined): boolean {
  return check?.status === 'queued' || check?.status === 'running'
}

/** By machine, since one that is out of reach must not hold up the others. */
const reading = new Set<string>()
let isOutdated = false

/** One read at a time, and one more for all that happened meanwhile. */
async function read(): Promise<void> {
  isOutdated = true
  const machineId = machineOf(useSession.getState().session?.id)
  if (reading.has(machineId)) return
  reading.add(machineId)
  try {
    while (isOutdated && machineId === machineOf(useSession.getState().session?.id)) {
      isOutdated = false
      const sessionId = useSession.getState().session?.id
      const checks = sessionId ? await api.checks.list({ sessionId }) : none
      if (useSession.getState().session?.id === sessionId) useChecks.setState(checks)
    }
  } catch (error) {
    // The session may have been deleted, or its host replaced, and an event follows either.
    if (!hasCode(error, 'NotFoundError') && !hasCode(error, 'HostLeavingError') && !hasCode(error, 'HostError'))
      throw error
  } finally {
    reading.delete(machineId)
  }
}

const renew = (): void => attempt(read())
const renewing = new Set(['connected', 'project.changed', 'check.changed', 'breakages.changed'])

onEvent(({ type, projectId }) => {
  const isOurs = projectId === null || projectId === useSession.getState().session?.projectId
  if (isOurs && renewing.has(type)) renew()
})
onOutsideChanges(renew)

useSession.subscribe(({ session, branches }, before) => {
  const heads = (all: typeof branches): string => all.map(({ headId, status }) => `${headId} ${status}`).join()
  if (session?.id !== before.session?.id) useChecks.setState(none)
  else if (branches === before.branches || heads(branches) === heads(before.branches)) return
  renew()
})
