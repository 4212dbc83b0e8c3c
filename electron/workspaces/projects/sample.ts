import { join } from 'node:path'
import { sampleSteps } from '../../../shared/sample.ts'
import type { Home } from '../../system/home.ts'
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

/** A fresh copy each time, since the user may have work in the last one. Answers with its folder. */
export function createSample(home: Home): Promise<string> {
  return createRepository(join(home.root, 'samples'), 'sample', files)
}
