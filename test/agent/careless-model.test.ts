import { execFileSync } from 'node:child_process'
import { expect } from 'vitest'
import { script } from '../support/model.ts'
import { test } from './harness.ts'

test('an argument that a tool does not have is refused, not dropped', async ({ project, agent }) => {
  await project.write('kept.txt', '')
  await project.write('build/junk.txt', '')
  const call = await agent.call('shell', { command: 'rm *.txt', workdir: 'build' })
  expect(call).toMatchObject({ status: 'failed', output: expect.stringContaining('workdir') })
  expect(await project.exists('kept.txt')).toBe(true)
})

test('an edit whose text occurs twice by overlapping is ambiguous too', async ({ project, agent }) => {
  await project.write('a.txt', 'end\nend\nend\n')
  const call = await agent.call('edit', { path: 'a.txt', old: 'end\nend\n', new: 'end\nmiddle\nend\n' })
  expect([call.output, await project.read('a.txt')]).toEqual([
    expect.stringContaining('more than once'),
    'end\nend\nend\n',
  ])
})

test("a hunk that is placed only by a unified diff's numbers is refused, not put at the end", async ({
  project,
  agent,
}) => {
  await project.write('a.txt', '1\n2\n3\n')
  const patch = '*** Begin Patch\n*** Update File: a.txt\n@@ -1,0 +2 @@\n+1.5\n*** End Patch'
  const call = await agent.call('apply_patch', { patch })
  expect([call.output, await project.read('a.txt')]).toEqual([expect.stringContaining('Line numbers'), '1\n2\n3\n'])
})

test('a change to the files that name commands to run is more than an edit', async ({ agent }) => {
  const paths = ['.mcp.json', '.pleach.json', 'package.json', 'docs/.mcp.json']
  const writes = paths.map((path) => ['write', { path, content: '{}' }] as const)
  const { approvals, files } = await agent.prompt(script(writes), { approve: 'edits' })
  expect([approvals.map(({ title }) => title), files.length]).toEqual([['.mcp.json', '.pleach.json'], 4])
})

test('a .gitignore above the repository hides nothing from a search', async ({ project, agent }) => {
  await project.write('a.ts', 'needle\n')
  await project.repo()
  await project.write('../.gitignore', '*\n')
  const { calls } = await agent.steps([
    ['glob', { pattern: '*.ts' }],
    ['grep', { pattern: 'needle' }],
  ])
  expect(calls.map(({ output }) => output)).toEqual(['a.ts', 'a.ts:1:needle'])
})

test('a search takes the patterns that ripgrep would, and whole lines', async ({ project, agent }) => {
  await project.write('src/a.ts', 'needle\n')
  await project.write('src/a.test.ts', 'needle\n')
  await project.write('progress.log', '50%\r100% done\r\n')
  execFileSync('mkfifo', ['pipe'], { cwd: project.directory })
  const { calls } = await agent.steps([
    ['grep', { pattern: 'needle', glob: '!*.test.ts' }],
    ['grep', { pattern: 'needle', path: 'src', glob: 'src/*.test.ts' }],
    ['glob', { pattern: 'src/a.ts', path: 'src' }],
    ['grep', { pattern: 'done', glob: '*.log' }],
    ['grep', { pattern: 'needle', path: 'pipe' }],
  ])
  expect(calls.map(({ output }) => output)).toEqual([
    'src/a.ts:1:needle',
    'src/a.test.ts:1:needle',
    'src/a.ts',
    'progress.log:1:50%\r100% done',
    expect.stringContaining('special file'),
  ])
})

test('a file of ten million lines can be read', async ({ project, agent }) => {
  await project.write('yes.txt', `${'y\n'.repeat(10_000_000)}last`)
  const call = await agent.call('read', { path: 'yes.txt', offset: 10_000_000 })
  expect(call.output).toBe('10000000\ty\n10000001\tlast\n')
})

test('a file is read with its terminal escapes, so that writing it back keeps them', async ({ project, agent }) => {
  await project.write('prompt.sh', 'PS1="\u001b[1m>"\n')
  expect((await agent.call('read', { path: 'prompt.sh' })).output).toBe('1\tPS1="\u001b[1m>"\n')
  expect((await agent.call('shell', { command: 'cat prompt.sh' })).output).toBe('PS1=">"\n')
})

test('a command that the system cannot start is explained', async ({ project, agent, model }) => {
  // A second step would find the context full.
  await project.api.settings.set({ path: ['limits', 'stepsPerTurn'], value: 1 })
  model.answer('Echo', ['shell', { command: `echo ${'x'.repeat(1_500_000)}` }])
  expect((await agent.prompt('Echo', { approve: 'all' })).calls[0]?.output).toMatch(/too long.*file/)
})

test('a time limit longer than a timer can hold does not stop a command at once', async ({ project, agent }) => {
  await project.api.settings.set({ path: ['limits', 'shellSeconds'], value: 99_999_999 })
  expect((await agent.call('shell', { command: 'sleep 0.2; echo woke' })).output).toBe('woke\n')
  const { workspace } = await project.api.projects.open({ directory: project.directory })
  const check = { command: 'sleep 0.2', workspace, confined: false, cwd: project.directory, env: project.env }
  expect((await project.context.agents.runCheck(check)).passed).toBe(true)
})
