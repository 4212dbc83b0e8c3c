import { z } from 'zod'
import { Bisection, CheckState, SessionChecks } from '../checks.ts'
import { byId, call, callerEnvironment, done, ofBranch, ofSession } from './call.ts'
import { MergeInput } from './operations.ts'

export const CheckOptions = z.object({
  command: z
    .array(z.string())
    .min(1)
    .optional()
    .describe("A program and its arguments; by default the project's check"),
  subfolder: z.string().optional().describe('Where `command` runs'),
  again: z.boolean().default(false).describe('Run it although a result is stored'),
  env: callerEnvironment,
})
export type CheckOptions = z.infer<typeof CheckOptions>

export const checks = {
  list: call("How a session's commits and branches stand with the project's check", ofSession, SessionChecks),
  get: call(
    'A check with its output so far; null if it has no result and is not under way',
    byId,
    CheckState.nullable(),
  ),
  ofMerge: call("The id of the project's check on a merge's result, which this does not run", MergeInput, byId),
  stop: call('Stop a check, whoever waits for it', byId, done),
  bisect: call("Find the turn that broke a branch's check", ofBranch.extend(CheckOptions.shape), Bisection),
}
