import { z } from 'zod'

export const CheckStatus = z
  .enum(['queued', 'running', 'passed', 'failed', 'held'])
  .describe("`held` waits for the user: it is of an agent's work, and no sandbox can start")
export type CheckStatus = z.infer<typeof CheckStatus>

/** One command on one set of files. */
export const CheckState = z.object({
  id: z.string().describe('The same for the same files and command'),
  command: z.string(),
  status: CheckStatus,
  output: z.string(),
  conclusive: z.boolean().describe('The command started and came to its own end. Only then is the result stored'),
  seconds: z.number(),
  endedAt: z.number().nullable(),
})
export type CheckState = z.infer<typeof CheckState>

export const CheckResult = CheckState.extend({
  status: z.enum(['passed', 'failed']),
  passed: z.boolean(),
  reused: z.boolean().describe('It is the stored result of an earlier run'),
})
export type CheckResult = z.infer<typeof CheckResult>

export const CheckMark = CheckState.pick({ id: true, status: true })
export type CheckMark = z.infer<typeof CheckMark>

/** Branches that pass alone, merge without a conflict, and then fail. */
export const Breakage = z.object({
  intoId: z.string(),
  branchIds: z.array(z.string()).describe('One branch fails with its target, several with one another'),
  checkId: z.string(),
})
export type Breakage = z.infer<typeof Breakage>

export const SessionChecks = z.object({
  command: z.string().describe("The project's check command; empty where none is in force"),
  awaitsTrust: z.boolean(),
  marks: z.record(z.string(), CheckMark).describe('By the id of a commit or a branch'),
  breakages: z.array(Breakage),
  trying: z.array(z.string()).describe('The branches whose merges the forecast has not finished trying'),
})
export type SessionChecks = z.infer<typeof SessionChecks>

export const Bisection = z.object({
  id: z.string().nullable().describe('The commit that broke the check'),
  status: z.enum(['found', 'hand-edit', 'passes', 'never-passed']),
  text: z.string(),
  /** The commits on either side of a hand edit. */
  afterId: z.string().nullable(),
  beforeId: z.string().nullable(),
  files: z.array(z.string()).describe('What changed between the last pass and the first failure'),
  output: z.string().describe('Of the first failure'),
  runs: z.number(),
})
export type Bisection = z.infer<typeof Bisection>
