import { z } from 'zod'
import { changeFiles } from './staged-edits.ts'
import { keepLineEnds } from './lines.ts'
import { writablePath } from './paths.ts'
import { hasRead } from './seen.ts'
import { defineTool } from './tool.ts'

export const write = defineTool({
  name: 'write',
  description:
    'Create a file, with any folders it needs, or replace all of one that you have read. For part of a file, use edit.',
  input: z.strictObject({ path: z.string().min(1), content: z.string() }),
  title: ({ path }) => path,
  async run({ path, content }, call) {
    const errors = await changeFiles(call, content, (edits) => {
      const present = edits.read(path)
      if (present?.text && !hasRead(call, writablePath(call, path)))
        throw new Error(`${path} exists, and you have not read it. Read it first, or change a part of it with edit.`)
      // The model is never shown line ends, so only carriage returns that it spells out are a choice.
      edits.write(path, present && !content.includes('\r') ? keepLineEnds(present.text, content, '\n') : content)
    })
    return `Wrote ${path}.${errors}`
  },
})
