import { z } from 'zod'
import { Image } from '../messages.ts'
import { Branch, TurnResult } from '../sessions.ts'
import { ApproveMode, Effort } from '../settings.ts'
import { byId, call, callerEnvironment, done, ofBranch } from './call.ts'

export const Caller = z.object({
  turnId: z.string().optional().describe('The turn whose command makes the call, from its `PLEACH_TURN`'),
  waits: z.boolean().default(false).describe('The caller reports how the turn ended, so the inbox does not'),
})
export type Caller = z.infer<typeof Caller>

export const TurnInput = ofBranch.extend({
  prompt: z.string().max(1_000_000).default('').describe('A prompt that starts with `!` is a shell command'),
  command: z.array(z.string()).min(1).optional().describe('A program and its arguments, in place of a prompt'),
  images: z.array(Image).max(20).default([]),
  model: z.string().optional(),
  effort: Effort.optional().describe("One of the model's `efforts` in `models.facts`"),
  agent: z.string().optional(),
  approve: ApproveMode.optional(),
  plan: z.boolean().optional().describe('Only read, until the user accepts a plan; by default as the branch is set'),
  steer: z.boolean().optional().describe("Reach the running turn's model at its next step, and do not queue behind it"),
  unattended: z.boolean().default(false).describe('Nobody can be asked, so what needs approval is refused'),
  subfolder: z.string().optional().describe("Where commands run; by default the session's own"),
  env: callerEnvironment,
  caller: Caller.optional(),
})
export type TurnInput = z.infer<typeof TurnInput>

export const SpawnInput = TurnInput.extend({
  label: z.string().max(100).optional(),
  fromCommitId: z.string().optional().describe("Start with this commit's files, not the present ones"),
  merge: z.boolean().optional().describe('Merge when it ends, if that is clean'),
})
export type SpawnInput = z.infer<typeof SpawnInput>

export const Started = z.object({ id: z.string().describe("The turn's id"), branch: Branch })
export type Started = z.infer<typeof Started>

export const turns = {
  send: call('Start a turn, queue it behind the running one, or steer that one', TurnInput, Started),
  spawn: call('Start a sub-agent', SpawnInput, Started),
  bestOf: call(
    'Send one prompt to several sub-agents',
    TurnInput.extend({
      attempts: z
        .array(z.object({ model: z.string().optional(), agent: z.string().optional() }))
        .min(2)
        .max(16),
    }),
    z.array(Started),
  ),
  wait: call('Wait for a turn, and for any that carry it on, to end', byId.loose(), TurnResult),
  stop: call(
    "Stop a branch's turn and its sub-agents; answers with the queued messages' texts, which return to its draft",
    ofBranch,
    z.array(z.string()),
  ),
  steer: call(
    "Have a queued message reach the running turn's model at its next step",
    byId.extend({ now: z.boolean().default(false).describe('Stop the step that is running, such as a long command') }),
    done,
  ),
  unqueue: call(
    'Take back a queued message',
    byId.extend({ keep: z.boolean().default(false).describe("Return it to the branch's draft") }),
    done,
  ),
}
