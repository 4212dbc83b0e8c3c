import { z } from 'zod'
import { builtInAgent } from '../../../../shared/built-in-agent.ts'
import { withinLimitsOf } from '../../setup/tool-names.ts'
import type { MergeRequest, TurnEnd } from '../../turn.ts'
import { defineTool, optional, type SharedCall } from './tool.ts'

// A leading "!" would make the prompt a shell command that nobody approved.
const task = z
  .string()
  .min(1)
  .refine((text) => !text.trimStart().startsWith('!'), 'Describe the task in words; a prompt cannot start with "!".')
const background = optional(z.boolean(), 'Go on at once; its report comes as a message')

export const SpawnRequest = z.strictObject({
  prompt: task,
  label: z.string().min(1).max(100).describe('One or two words'),
  agent: optional(z.string(), 'Such as claude, codex, gemini, opencode or builtin; only if the user named one'),
  model: optional(z.string(), 'As provider/model, or as that agent names it; only if the user named one'),
  role: optional(z.string(), 'Only one that your instructions list'),
  background,
})

export const spawnAgent = defineTool({
  name: 'spawn_agent',
  description:
    'Give a task to a sub-agent, and get its report and branch name. It works in its own copy of the present files and sees none of this conversation, so say all that it needs. Calls made together run in parallel. Its changes reach your files only through merge_branches.',
  input: SpawnRequest,
  parallel: true,
  title: ({ label }) => label,
  async run({ role: name, ...request }, call: SharedCall) {
    const { host, setup, job, callId } = call
    const named = setup?.roles.find((each) => each.name === name)
    if (name && !named) throw new Error(`There is no role "${name}". Name one from your instructions, or leave it out.`)
    const role = setup?.role ? withinLimitsOf(setup.role, named) : named
    const agent = request.agent || undefined
    if (role && agent && agent !== builtInAgent)
      throw new Error(`A role, or its limits on you, can pass only to the agent "${builtInAgent}".`)
    // Or a model in the sandbox could have a program outside it read for it, and send that to another provider.
    const newcomer = agent && (await host.newAgentName(agent))
    if (newcomer) await call.approve('other', request.prompt, { title: newcomer })
    // A project's file must not send the work to a provider that the user did not choose.
    const isAllowed = job.type === 'model' && role?.model?.split('/')[0] === job.model.id.split('/')[0]
    const model = request.model || (isAllowed ? role?.model : null) || undefined
    return host.spawnAgent({ ...request, callId, agent, role, model })
  },
})

export const subAgent = defineTool({
  name: 'sub_agent',
  description:
    "Read the diff of one of your sub-agents, run the project's check on its files, send it a follow-up message, or discard it.",
  input: z.strictObject({
    action: z.enum(['diff', 'check', 'message', 'discard']),
    branch: z.string().min(1).describe('Its branch name or label'),
    path: optional(z.string(), 'For diff: only this file or folder'),
    prompt: optional(z.string(), 'For message'),
    background,
  }),
  parallel: true,
  title: ({ action, branch }) => `${action} ${branch}`,
  async run({ action, branch, path, prompt, background: inBackground }, call: SharedCall) {
    const { host, callId } = call
    if (action === 'diff') return host.agentDiff(branch, path ?? null)
    if (action === 'check') return host.checkAgent(branch, callId)
    if (action === 'discard') {
      await call.approve('other', branch)
      return host.discardAgent(branch)
    }
    const { data, error } = task.safeParse(prompt)
    if (error) throw new Error('A message needs a prompt in words, which cannot start with "!".')
    return host.messageAgent({ callId, branch, prompt: data, background: inBackground })
  },
})

const choice = z
  .strictObject({
    path: z.string().min(1),
    side: optional(z.enum(['ours', 'theirs']), 'The side that wins'),
    regions: optional(
      z.array(z.string()),
      'Or for each region in order, the text to replace it from <<<<<<< to >>>>>>>',
    ),
  })
  .refine(({ side, regions }) => !side !== !regions?.length, 'Give either side or regions.')

export const mergeBranches = defineTool({
  name: 'merge_branches',
  description: "Merge sub-agents' branches into your files. The next message tells you how it went.",
  input: z.strictObject({
    branches: z.array(z.string().min(1)).min(1).describe('Branch names, from their reports'),
    resolve: optional(z.array(choice), 'Only after a conflict: one for each file'),
  }),
  title: ({ branches }) => branches.join(', '),
  async run({ branches, resolve = [] }, call: SharedCall) {
    const resolved = resolve.map(({ path, side, regions = [] }) => `\n${path}: ${side ?? `\n${regions.join('\n…\n')}`}`)
    await call.approve('other', [...branches, ...resolved].join('\n'))
    call.merges.push({ branches, choices: resolve })
    return 'The merge is next; its outcome follows.'
  },
})

/** The end of a turn whose calls asked for these. */
export function mergeOf(merges: readonly MergeRequest[]): TurnEnd {
  return { type: 'merge', branches: merges.flatMap((it) => it.branches), choices: merges.flatMap((it) => it.choices) }
}
