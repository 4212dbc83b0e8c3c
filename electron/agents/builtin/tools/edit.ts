import { z } from 'zod'
import { changeFiles } from './staged-edits.ts'
import { findAll, keepLineEnds, lineEndAt, occursTwice } from './lines.ts'
import { Miss } from './nearest.ts'
import { approveReading } from './secret-guard.ts'
import { defineTool, optional } from './tool.ts'

export const edit = defineTool({
  name: 'edit',
  description:
    'Replace text in a file. `old` must occur exactly once, indentation included; add nearby lines to make it so.',
  input: z.strictObject({
    path: z.string().min(1),
    old: z.string().min(1),
    new: z.string(),
    all: optional(z.boolean(), 'Replace every occurrence'),
  }),
  title: ({ path }) => path,
  async run({ path, old, new: replacement, all }, call) {
    if (old === replacement) throw new Error('`old` and `new` are the same, so there is nothing to change.')
    // Whether `old` is found tells what the file holds.
    await approveReading(call, [path])
    let count = 0
    const errors = await changeFiles(
      call,
      `${old.replaceAll(/^/gm, '-')}\n${replacement.replaceAll(/^/gm, '+')}`,
      (edits) => {
        const { text } = edits.readExisting(path)
        const matches = findAll(text, old)
        count = matches.length
        if (count === 0) throw new Miss(`\`old\` is not in ${path}.`, text, old)
        if (!all && occursTwice(text, old))
          throw new Error(`\`old\` occurs more than once in ${path}. Add nearby lines, or set \`all\`.`)
        let edited = ''
        let copied = 0
        for (const { start, end } of matches) {
          edited +=
            text.slice(copied, start) + keepLineEnds(text.slice(start, end), replacement, lineEndAt(text, start))
          copied = end
        }
        edits.write(path, edited + text.slice(copied))
      },
    )
    return `Edited ${path}${count === 1 ? '' : ` in ${count} places`}.${errors}`
  },
})
