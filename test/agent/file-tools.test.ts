import { chmod, link, mkdir, readFile, readlink, stat, symlink, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test as testAlone } from 'vitest'
import { findAll, keepLineEnds, withNewlines } from '../../electron/agents/builtin/tools/lines.ts'
import { writeAll } from '../../electron/agents/builtin/tools/write-all.ts'
import { script } from '../support/model.ts'
import { test } from './harness.ts'

const latin1 = (text: string): Buffer => Buffer.from(text, 'latin1')
const utf16le = (text: string): Buffer => Buffer.from(`\ufeff${text}`, 'utf16le')
const patch = (...lines: string[]): { patch: string } => ({
  patch: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n'),
})

test.for([
  ['a BOM and CRLF', Buffer.from('\ufeffcafé\r\none\r\ntwo\r\n'), Buffer.from('\ufeffcafé\r\n1\r\n2\r\n')],
  ['Latin-1', latin1('© 2001\none\ntwo\n'), latin1('© 2001\n1\n2\n')],
  ['UTF-16LE', utf16le('日本\r\none\r\ntwo'), utf16le('日本\r\n1\r\n2')],
  ['UTF-16BE', utf16le('日本\none\ntwo\n').swap16(), utf16le('日本\n1\n2\n').swap16()],
  ['mixed line ends', Buffer.from('a\rb\none\r\ntwo\nz\r\n'), Buffer.from('a\rb\n1\r\n2\nz\r\n')],
] as const)('an edit keeps %s', async ([, before, after], { project, agent }) => {
  await project.write('a.txt', before)
  await agent.steps(['read', { path: 'a.txt' }], ['edit', { path: 'a.txt', old: 'one\ntwo', new: '1\n2' }])
  expect(await readFile(join(project.directory, 'a.txt'))).toEqual(after)
})

testAlone('replacing any stretch of text with itself changes no line end', async () => {
  const texts = fc.array(fc.constantFrom('a', 'b', '\n', '\r\n'), { minLength: 1, maxLength: 20 })
  const property = fc.property(texts, fc.nat(), fc.nat(), (pieces, from, length) => {
    const start = from % pieces.length
    const text = pieces.join('')
    const wanted = withNewlines(pieces.slice(start, start + 1 + (length % 6)).join(''))
    const matches = findAll(text, wanted).map((match) => text.slice(match.start, match.end))
    expect(matches.length).toBeGreaterThan(0)
    for (const matched of matches) expect(keepLineEnds(matched, wanted, '\n')).toBe(matched)
  })
  await fc.assert(property, { seed: 6, numRuns: 500 })
})

test('an edit writes through a link, keeps the mode and hard links, and backs up the real path', async ({
  project,
  agent,
}) => {
  const path = (name: string): string => join(project.directory, name)
  await project.write('run.sh', 'echo old\n')
  await chmod(path('run.sh'), 0o750)
  await symlink('run.sh', path('link'))
  await link(path('run.sh'), path('twin'))
  const turn = await agent.steps(['edit', { path: 'link', old: 'old', new: '$& new' }])
  expect(await project.read('twin')).toBe('echo $& new\n')
  expect((await stat(path('run.sh'))).mode & 0o777).toBe(0o750)
  expect(await readlink(path('link'))).toBe('run.sh')
  expect(project.context.db.manifests.of(turn.id)).toMatchObject([{ include: ['run.sh'] }])
})

test("a write keeps an existing file's BOM and line ends, and makes folders for a new one", async ({
  project,
  agent,
}) => {
  await project.write('a.txt', '\ufeffone\r\n')
  await agent.steps(
    ['read', { path: 'a.txt' }],
    ['write', { path: 'a.txt', content: '1\n2\n' }],
    ['write', { path: 'x/y/b.txt', content: 'b\n' }],
  )
  expect([await project.read('a.txt'), await project.read('x/y/b.txt')]).toEqual(['\ufeff1\r\n2\r\n', 'b\n'])
})

test.for([
  [latin1('© old'), { old: 'old', new: '日本' }, 'Latin-1, which cannot hold "日"'],
  [Buffer.from('old\0'), { old: 'old', new: 'new' }, 'is not text'],
  [Buffer.from('old old'), { old: 'old', new: 'new' }, 'more than once'],
  [Buffer.from('other'), { old: 'old', new: 'new' }, 'is not in a.txt'],
  [Buffer.from('old'), { old: 'old', offset: 1 }, 'do not fit edit: add "new", which is required; remove "offset".'],
] as const)(
  'an edit that cannot be exact is refused unasked (%#)',
  async ([bytes, change, cause], { project, agent }) => {
    await project.write('a.txt', bytes)
    const turn = await agent.steps(['edit', { path: 'a.txt', ...change }])
    expect(turn.calls[0]).toMatchObject({ status: 'failed', output: expect.stringContaining(cause) })
    expect(await readFile(join(project.directory, 'a.txt'))).toEqual(bytes)
    expect(turn.approvals).toEqual([])
  },
)

test('a file that changed since an earlier turn read it is refused until it is read again', async ({
  project,
  agent,
}) => {
  await project.write('a.txt', 'one\n')
  await agent.call('read', { path: 'a.txt' })
  await project.write('a.txt', 'one\nmine\n')
  expect((await agent.call('write', { path: 'a.txt', content: 'x' })).output).toContain('changed since you last read')
  await agent.steps(['read', { path: 'a.txt' }], ['edit', { path: 'a.txt', old: 'one', new: '1' }])
  expect(await project.read('a.txt')).toBe('1\nmine\n')
})

test('a save made while an edit waits for approval survives', async ({ project, agent }) => {
  await project.write('a.txt', 'one\n')
  const answer = async (): Promise<'allow'> => (await project.write('a.txt', 'mine\n'), 'allow')
  await agent.prompt(script(['read', { path: 'a.txt' }], ['write', { path: 'a.txt', content: 'x' }]), { answer })
  expect(await project.read('a.txt')).toBe('mine\n')
})

test('file tools stay in the workspace, through links too, and out of .git', async ({ project, agent }) => {
  await project.write('../outside/a.txt', 'theirs')
  await symlink('../outside', join(project.directory, 'folder'))
  await symlink('../outside/new.txt', join(project.directory, 'dangling'))
  const paths = [
    '../outside/a.txt',
    join(project.directory, '../outside/a.txt'),
    'folder/a.txt',
    'dangling',
    '.git/config',
  ]
  const turn = await agent.steps([
    ...paths.map((path) => ['write', { path, content: 'x' }] as const),
    ['read', { path: 'folder/a.txt' }],
    ['grep', { pattern: 'theirs', path: 'folder' }],
    ['apply_patch', patch('*** Delete File: folder/a.txt')],
  ])
  expect(turn.calls.map(({ output }) => /outside the workspace|git's own data/.test(output))).toEqual(
    Array(8).fill(true),
  )
  expect([await project.read('../outside/a.txt'), await project.exists('../outside/new.txt')]).toEqual([
    'theirs',
    false,
  ])
})

test('a patch updates, moves, adds and deletes, keeping modes and line ends', async ({ project, agent }) => {
  await project.write('a.sh', 'f() {\r\n  x\r\n}\r\ng() {  \r\n  x\r\n}')
  await chmod(join(project.directory, 'a.sh'), 0o755)
  await project.write('kept.txt', 'kept')
  await symlink('kept.txt', join(project.directory, 'link'))
  const update = ['*** Update File: a.sh', '*** Move to: bin/b.sh', '@@ g() {', '-  x', '+  y', ' }', '+g']
  const turn = await agent.steps([
    'apply_patch',
    patch(...update, '*** Add File: c.txt', '+c', '*** Delete File: link'),
  ])
  expect(await project.read('bin/b.sh')).toBe('f() {\r\n  x\r\n}\r\ng() {  \r\n  y\r\n}\r\ng')
  expect((await stat(join(project.directory, 'bin/b.sh'))).mode & 0o777).toBe(0o755)
  expect([await project.read('c.txt'), await project.read('kept.txt')]).toEqual(['c\n', 'kept'])
  expect([await project.exists('a.sh'), await project.exists('link')]).toEqual([false, false])
  expect(project.context.db.manifests.of(turn.id)).toMatchObject([{ include: ['a.sh', 'bin/b.sh', 'c.txt', 'link'] }])
})

test.for([
  [['*** Update File: b.txt', '-absent', '+x'], 'not in b.txt'],
  [['*** Add File: b.txt', '+x'], 'already exists'],
  [['*** Delete File: absent.txt'], 'does not exist'],
  [['*** Update File: b.txt', 'b'], 'where it needs'],
  [['*** Add File: new/x', '+x', '*** Add File: new/x/y', '+y'], 'No file was changed'],
] as const)('a patch with a bad part changes nothing (%#)', async ([bad, cause], { project, agent }) => {
  await project.write('a.txt', 'a\n')
  await project.write('b.txt', 'b\n')
  const call = await agent.call('apply_patch', patch('*** Update File: a.txt', '-a', '+A', ...bad))
  expect(call).toMatchObject({ status: 'failed', output: expect.stringContaining(cause) })
  expect([await project.read('a.txt'), await project.read('b.txt'), await project.exists('new')]).toEqual([
    'a\n',
    'b\n',
    false,
  ])
})

test('a write that fails takes back the ones before it', async ({ project }) => {
  const file = (text: string) => ({ type: 'file', bytes: Buffer.from(text), mode: null }) as const
  const path = join(project.directory, 'a.txt')
  await writeFile(path, 'a')
  const tooLong = join(project.directory, 'n'.repeat(300), 'b.txt')
  const changes = [
    { path, before: file('a'), after: file('A') },
    { path: tooLong, before: null, after: file('b') },
  ]
  expect(() => writeAll(changes)).toThrow(/Cannot write .*No file was changed/)
  expect(await project.read('a.txt')).toBe('a')
})

test('a long file is read in pages', async ({ project, agent }) => {
  await project.write('long.txt', Array.from({ length: 2500 }, (_, index) => `line ${index + 1}\n`).join(''))
  const { output } = await agent.call('read', { path: 'long.txt', offset: null })
  const offset = Number(/Go on with offset (\d+)/.exec(output)?.[1])
  expect(output).toContain(`${offset - 1}\tline ${offset - 1}\n[`)
  expect((await agent.call('read', { path: 'long.txt', offset, limit: 1 })).output).toMatch(
    `${offset}\tline ${offset}\n`,
  )
})

test('glob and grep see hidden files, and skip ignored ones', async ({ project, agent }) => {
  await project.write('.gitignore', 'built.ts\n')
  for (const path of ['src/a.ts', 'src/b.md', '.config/c.ts', '.d.ts', 'built.ts'])
    await project.write(path, 'x\n-needle\n')
  await mkdir(join(project.directory, 'empty'))
  const { calls } = await agent.steps([
    ['glob', { pattern: '*.ts' }],
    ['glob', { pattern: 'src/**/*.{ts,md}' }],
    ['grep', { pattern: '-NEEDLE', ignoreCase: true, glob: '*.md' }],
    ['grep', { pattern: 'needle', path: 'src/a.ts' }],
    ['grep', { pattern: 'needle', path: 'empty' }],
    ['grep', { pattern: '(' }],
  ])
  expect(calls.map(({ output }) => output)).toEqual([
    '.config/c.ts\n.d.ts\nsrc/a.ts',
    'src/a.ts\nsrc/b.md',
    'src/b.md:2:-needle',
    'src/a.ts:2:-needle',
    expect.stringMatching(/^Nothing matches needle/),
    expect.stringContaining('unclosed group'),
  ])
})
