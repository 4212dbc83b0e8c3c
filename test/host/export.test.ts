import type { Nodes } from 'mdast'
import { remark } from 'remark'
import remarkGfm from 'remark-gfm'
import { expect, onTestFinished } from 'vitest'
import { script, startScriptedModel } from '../support/model.ts'
import { test } from '../support/project.ts'

function flatten(node: Nodes): Nodes[] {
  return [node, ...('children' in node ? node.children.flatMap(flatten) : [])]
}

test("a Markdown export keeps a reply's formatting, and nothing in it runs, loads or forges a heading", async ({
  project,
}) => {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
  const reply = [
    '# Summary',
    '**Done** with `a<b` and <b onclick=x>bold</b>\x1b[2J, see [the docs](https://example.invalid/docs).',
    '<script>\nalert(1)\n</script>',
    '- <img src=x onerror=alert(1)>',
    '![chart](https://example.invalid/chart.png) ![by name][pixel] [run](javascript:alert(1))',
    '[pixel]: https://example.invalid/pixel.png',
    '| a |\n| - |\n| <i>b</i> |',
    '```ts\nconst open = <T>(fence: T) => fence',
  ].join('\n\n')
  const { sessionId } = await project.run(script(['write', { path: 'a\n# <u>.txt', content: '' }], reply))
  await project.exec('echo "<hr>"; echo \'```\'; exit 1')
  await project.api.sessions.update({ sessionId, title: '<h1>Title\n## forged' })

  const { text } = await project.api.sessions.export({ sessionId, format: 'markdown' })
  expect(text).not.toContain('\x1b')
  expect(text).toContain('**Done** with `a<b` and \\<b onclick=x>bold\\</b>, see')
  expect(text).toContain('```ts\nconst open = <T>(fence: T) => fence\n```')
  const nodes = flatten(remark().use(remarkGfm).parse(text))
  expect(nodes.filter(({ type }) => ['html', 'image', 'imageReference'].includes(type))).toEqual([])
  expect(nodes.flatMap((node) => (node.type === 'heading' ? node.depth : []))).toEqual([1, 2, 3, 4, 3])
  const addresses = nodes.flatMap((node) => ('url' in node && node.url) || [])
  expect(addresses.filter((url) => !url.startsWith('https://example.invalid/'))).toEqual([])
  expect(addresses).toContain('https://example.invalid/docs')
  expect(nodes).toContainEqual(expect.objectContaining({ type: 'text', value: 'a\\n# <u>.txt (added)' }))
})

test('a reply of thousands of nested marks is exported as code', async ({ project }) => {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  const replies = [`${'*'.repeat(14_000)}a${'*'.repeat(14_000)}`, `${'> '.repeat(14_000)}a`]
  for (const [index, reply] of replies.entries()) {
    model.answer(`Reply ${index}`, reply)
    const { sessionId } = await project.run(`Reply ${index}`, { env: model.env })
    const { text } = await project.api.sessions.export({ sessionId, format: 'markdown' })
    expect(text).toContain(`\`\`\`\n${reply}\n\`\`\``)
  }
})
