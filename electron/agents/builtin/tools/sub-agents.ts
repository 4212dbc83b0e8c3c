import { z } from 'zod'
import { defineTool, optional } from './tool.ts'

export const spawnAgent = defineTool({
  name: 'spawn_agent',
  description:
    'Give a task to a sub-agent, and get its report and branch name. It works in its own copy of the present files and sees none of this conversation, so say all that it needs. Calls made together run in parallel. Its changes reach your files only through merge_branches.',
  input: z.strictObject({
    prompt: z.string().min(1),
    label: z.string().min(1).max(100).describe('One or two words'),
    model: optional(z.string(), 'As provider/model; only if the user named one'),
  }),
  parallel: true,
  title: ({ label }) => label,
  async run(request, call) {
    // A leading "!" would make the prompt a shell command that nobody approved.
    if (request.prompt.trimStart().startsWith('!'))
      throw new Error('Describe the task in words; a prompt cannot start with "!".')
    return call.host.spawnAgent(request)
  },
})

export const mergeBranches = defineTool({
  name: 'merge_branches',
  description: "Merge sub-agents' branches into your files. The next message tells you how it went.",
  input: z.strictObject({ branches: z.array(z.string().min(1)).min(1).describe('Branch names, from their reports') }),
  title: ({ branches }) => branches.join(', '),
  async run({ branches }, call) {
    await call.approve('other', branches.join('\n'))
    for (const branch of branches) call.merges.add(branch)
    return 'The merge is next; its outcome follows.'
  },
})
