import { messageOf } from '../../shared/errors.ts'
import { hasCode } from '../host/api.ts'
import { confirm } from '../ui/confirm.tsx'

/** Runs an operation, and asks before it stops a turn that is in the way. Null when the user says no. */
export async function withConsent<Result>(run: (stopRunning: boolean) => Promise<Result>): Promise<Result | null> {
  try {
    return await run(false)
  } catch (error) {
    if (!hasCode(error, 'BusyError')) throw error
    const question = { title: 'Stop the running turn?', text: messageOf(error), action: 'Stop and continue' }
    return (await confirm(question)) ? run(true) : null
  }
}
