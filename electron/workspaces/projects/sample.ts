import { join } from 'node:path'
import type { Opened } from '../../../shared/contract/projects.ts'
import { sampleSteps } from '../../../shared/sample.ts'
import type { WorktreesContext } from '../context.ts'
import { openDirectory } from './open.ts'
import { createRepository } from './own-projects.ts'

const steps = sampleSteps.map(({ title, detail, command, subAgents = [] }, index) =>
  [
    `${index + 1}. **${title}.** ${detail}`,
    ...(command ? [`   - \`!${command}\``] : []),
    ...subAgents.map((agent) => `   - ${agent.label}: \`!${agent.command}\``),
  ].join('\n'),
)

const files = {
  'README.md': `# A small garden

A project to try Pleach on. No step needs a model: a message that starts with \`!\` is a shell command.

${steps.join('\n')}
`,
  '.gitignore': '.env\n',
  'garden.md': '# Planted\n\n- hornbeam\n- linden\n',
  'beds/north.md': '# North bed\n\n- fern\n',
  'beds/south.md': '# South bed\n\n- lavender\n',
}

/** A fresh copy each time, since the user may have work in the last one. */
export async function createSample(ctx: WorktreesContext): Promise<Opened> {
  return openDirectory(ctx, await createRepository(join(ctx.home.root, 'samples'), 'sample', files))
}
