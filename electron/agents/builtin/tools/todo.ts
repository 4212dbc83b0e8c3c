import { z } from 'zod'
import { PlanEntry } from '../../../../shared/messages.ts'
import { defineTool } from './tool.ts'

export const todo = defineTool({
  name: 'todo',
  description:
    'Show the user your to-do list, for work of several steps. Send the whole list whenever an item changes.',
  input: z.strictObject({ items: z.array(PlanEntry.extend({ text: z.string().min(1).max(500) })).max(50) }),
  title: ({ items }) => `${items.filter(({ status }) => status === 'completed').length} of ${items.length} done`,
  async run({ items }, { reply }) {
    // A turn has one list, as with other agents.
    const shown = reply.parts.findIndex(({ type }) => type === 'plan')
    const index = shown < 0 ? reply.parts.length : shown
    reply.set(index, { type: 'plan', step: reply.parts.at(shown)?.step ?? 0, entries: items })
    return 'The list is on show.'
  },
})
