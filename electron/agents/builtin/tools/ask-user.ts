import { z } from 'zod'
import { defineTool, optional } from './tool.ts'

export const askUser = defineTool({
  name: 'ask_user',
  description:
    'Ask the user one question and wait for the answer. Only for what you cannot find out or sensibly decide.',
  input: z.strictObject({
    question: z.string().trim().min(1).max(4000),
    choices: optional(
      z.array(z.string().trim().min(1).max(200)).max(8),
      'Short answers to pick from; they can also write their own',
    ),
  }),
  title: ({ question }) => question,
  run: ({ question, choices = [] }, { host, callId }) =>
    host.ask({ callId, kind: 'question', text: question, choices: [...new Set(choices)] }),
})

export const proposePlan = defineTool({
  name: 'propose_plan',
  description: 'Show the user your plan, and wait for them to accept it or to say what to change.',
  input: z.strictObject({ plan: z.string().trim().min(1).max(50_000).describe('In Markdown') }),
  title: () => 'Plan',
  run: ({ plan }, { host, callId }) => host.ask({ callId, kind: 'plan', text: plan, choices: [] }),
})

/** For the system prompt. Only a turn that someone attends can have its plan accepted. */
export function aboutPlanMode(canPropose: boolean): string {
  const ending = canPropose
    ? 'Then call propose_plan. You can make changes once the user accepts it.'
    : 'Then reply with your plan or your findings.'
  return `Plan mode is on: you cannot change anything, and the shell runs only plain commands that read, such as ls and git log. Study the code and work out what to do. ${ending}`
}
