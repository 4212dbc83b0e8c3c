import { relative } from 'node:path'
import { expect, test as testAlone } from 'vitest'
import { describeNearest } from '../../electron/agents/builtin/tools/nearest.ts'
import { pixel } from '../support/images.ts'
import { script } from '../support/model.ts'
import { test } from './harness.ts'

const source = 'func f() {\r\n\tif ready {\r\n\t\treturn "it’s done" \r\n\t}\r\n}\r\nfunc g() { wait(ready, 10) }\r\n'

testAlone.for([
  [
    '    if ready {\n        return',
    '2\t\tif ready {\n3\t\t\treturn',
    'indentation: the file has 1 tab, and yours has 4 spaces',
  ],
  ['return "it\'s done"', '3\t', 'Line 3 differs from yours in the kind of quotes'],
  ['if ready {\n\t\treturn "it’s done"\n\t}', '4\t\t}', 'Line 3 differs from yours in white space at the end'],
  ['wait(ready,10)', '6\tfunc g', 'white space inside the line'],
  ['2\t\tif ready {', '2\t', 'has line numbers'],
  ['wait(ready, 20)', '6\t', 'Line 6 is the first that differs'],
  ['func g() { wait(ready, 10) }\nmore', '6\t', 'The file ends there'],
  ['something else entirely', 'Nothing', 'is like it'],
] as const)('a miss of %j shows what is nearest', ([wanted, shown, remark]) => {
  expect(describeNearest(source, wanted)).toContain(shown)
  expect(describeNearest(source, wanted)).toContain(remark)
})

test('long lines, images and ignored folders are seen, and secrets are not', async ({ project, agent, model }) => {
  const secret = 'made-up-token-0123456789'
  const paragraph = `${'A sentence. '.repeat(300)}The end.`
  await project.write('.gitignore', '.env\ndist\nnode_modules/\n')
  await project.write('.env', `TOKEN=${secret}\n`)
  await project.write('essay.md', `${paragraph}\n`)
  // The secret lies across the start of the excerpt.
  await project.write('bundle.js', `${'é'.repeat(40_000)}${secret}${'x'.repeat(115)}apiUrl=4711${'y'.repeat(90_000)}\n`)
  await project.write('keys.js', `const token = '${secret}'\n`)
  await project.write('logo', Buffer.from(pixel.base64, 'base64'))
  await project.write('huge.png', Buffer.concat([Buffer.from(pixel.base64, 'base64'), Buffer.alloc(4e6)]))
  await project.write('src/own.js', 'hay\n')
  await project.write('src/dist/own.js', 'needle\n')
  await project.write('node_modules/dep/dist/dep.js', 'needle\n')
  await project.write('node_modules/dep/.env', 'KEY=needle-in-a-secret-file\n')
  await project.write('.venv/.gitignore', '*\n')
  await project.write('.venv/lib/dep.py', 'needle\n')
  await project.repo()
  const { calls } = await agent.steps([
    ['read', { path: 'essay.md' }],
    ['grep', { pattern: 'apiUrl' }],
    ['read', { path: 'bundle.js' }],
    ['read', { path: 'bundle.js', column: 40_100 }],
    ['read', { path: 'logo' }],
    ['read', { path: 'huge.png' }],
    ['grep', { pattern: 'needle', path: 'node_modules/dep' }],
    ['glob', { pattern: '*.py', path: '.venv' }],
    ['grep', { pattern: 'needle', path: 'src' }],
    ['edit', { path: 'keys.js', old: 'const token = "', new: '' }],
    ['apply_patch', { patch: '*** Begin Patch\n*** Update File: keys.js\n-const token = 1\n*** End Patch' }],
  ])
  expect(calls.map(({ output }) => output)).toEqual([
    `1\t${paragraph}\n`,
    expect.stringMatching(/^bundle.js:1:….{125}apiUrl=4711y{364}… \[columns 400\d\d to/),
    expect.stringMatching(/^1\té{29800}\n\[This line has \d+ characters. Go on with offset 1 and column 29801.]$/),
    expect.stringMatching(/^1\tx+apiUrl=4711y+\n\[/),
    expect.stringContaining('image/png'),
    expect.stringContaining('scaled-down'),
    'node_modules/dep/dist/dep.js:1:needle',
    '.venv/lib/dep.py',
    expect.stringMatching(/^Nothing matches needle/),
    expect.stringContaining('the kind of quotes'),
    expect.stringContaining("1\tconst token = '[key hidden"),
  ])
  expect(calls[4]!.image).toEqual(pixel)
  expect(JSON.stringify(model.requests)).toContain(pixel.base64)
  expect(JSON.stringify(model.requests)).not.toContain(secret.slice(-8))
})

test('write replaces only a file whose text the conversation holds', async ({ project, agent }) => {
  await project.write('a.txt', 'one\nmine\n')
  const write = ['write', { path: 'a.txt', content: 'new\n' }] as const
  const blind = await agent.steps(write, ['edit', { path: 'a.txt', old: 'one', new: '1' }], write)
  expect(blind.calls.map(({ status }) => status)).toEqual(['failed', 'done', 'failed'])
  await agent.steps(['read', { path: './a.txt' }])
  await project.api.operations.rewind({ id: blind.id })
  expect((await agent.steps(write)).calls[0]!.output).toContain('you have not read it')
  expect(await project.read('a.txt')).toBe('1\nmine\n')
  await agent.steps(['read', { path: './a.txt' }])
  await agent.steps(write)
  expect(await project.read('a.txt')).toBe('new\n')
})

test('a search enters the ignored files that it is aimed at, and else says that it did not', async ({
  project,
  agent,
}) => {
  await project.write('.gitignore', '*.log\nnode_modules\n')
  for (const path of ['logs/a.log', 'src/b.log', 'node_modules/dep/c.ts']) await project.write(path, 'needle\n')
  for (const path of ['logs/.gitkeep', 'src/d.ts', 'src/e.tsx']) await project.write(path, 'hay\n')
  await project.repo()
  const { calls } = await agent.steps([
    ['grep', { pattern: 'needle', path: 'logs' }],
    ['grep', { pattern: 'needle', glob: 'node_modules/dep/**' }],
    ['glob', { pattern: 'node_modules/**/*.ts' }],
    ['grep', { pattern: 'needle', path: 'src' }],
    ['grep', { pattern: 'needle', path: 'src', ignored: true }],
    ['glob', { pattern: '*.ts,*.tsx' }],
  ])
  expect(calls.map(({ output }) => output)).toEqual([
    'logs/a.log:1:needle',
    'node_modules/dep/c.ts:1:needle',
    'node_modules/dep/c.ts',
    expect.stringContaining('What git ignores was skipped'),
    'src/b.log:1:needle',
    'src/d.ts\nsrc/e.tsx',
  ])
})

test('~ is the home, with the same guards, and a mention may name lines', async ({ project, agent }) => {
  const skill = '~/.claude/skills/ship'
  for (const name of ['SKILL.md', 'notes.md'])
    await project.write(`${skill.replace('~', project.env.HOME!)}/${name}`, 'Ship it.')
  await project.write('.gitignore', '.env\n')
  await project.write('.env', 'TOKEN=made-up-token-0123456789\n')
  await project.write('a.txt', 'Mentioned.')
  await project.repo()
  const steps = script([
    ['read', { path: `${skill}/notes.md` }],
    ['write', { path: '~/new.txt', content: '' }],
    ['read', { path: `~/${relative(project.env.HOME!, project.directory)}/.env` }],
  ])
  const { calls, approvals } = await agent.prompt(`See @a.txt#L1-2.\n${steps}`, { answer: async () => 'deny' })
  expect(calls.map(({ output }) => output)).toEqual(
    [/Mentioned/, /Ship it/, /outside the workspace/, /declined/].map((pattern) => expect.stringMatching(pattern)),
  )
  expect(approvals).toMatchObject([{ kind: 'secret' }])
})
