import { chmod, stat, symlink, utimes } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, vi } from 'vitest'
import { testInOwnHost } from '../support/project.ts'
import { fingerprint, modelInput, redo, script, test, undo } from './story.ts'

const five = '1\n2\n3\n4\n5\n'

test('a revert after a restart restores bytes, modes, links, folders, ignored files and any name', async ({
  project,
}) => {
  await project.write('.gitignore', '.env\n')
  await project.write('.gitattributes', '* text=auto\n')
  await project.write('.env', 'KEY=1\n')
  await project.write('dos.txt', 'a\r\nb\r\n')
  await project.write('logo.png', Buffer.from([0x89, 0x50, 0, 0xff, 0xfe]))
  await project.write('café/说明 书.txt', 'a\n')
  await project.write('key', 'k\n')
  await chmod(join(project.directory, 'key'), 0o600)
  await symlink('key', join(project.directory, 'link'))
  await project.repo()
  await project.git('init', '-q', 'inner')
  await project.write('inner/b.txt', 'b\n')
  const before = fingerprint(project.directory)

  const turn = await project.exec(
    'echo 2 >.env; rm -r dos.txt key link café; echo x >logo.png; echo x >inner/b.txt; mkdir -p x/y; echo n >x/y/n',
  )
  expect(turn.files).toContainEqual({ path: 'x/y/n', change: 'added' })
  await project.restart()
  expect((await project.api.operations.revert({ id: turn.id })).status).toBe('applied')
  expect(fingerprint(project.directory)).toEqual(before)
})

test('a revert keeps later turns, other sessions and hand edits', async ({ project }) => {
  await project.write('a.txt', `${five}6\n7\n`)
  const first = await project.exec('sed -i.bak s/1/one/ a.txt; rm a.txt.bak')
  await project.exec('sed -i.bak s/4/four/ a.txt; rm a.txt.bak')
  await project.exec('echo other >b.txt', { branchId: (await project.locate({ fresh: true })).branch.id })
  await project.write('a.txt', (await project.read('a.txt')).replace('7', 'seven'))
  await project.api.operations.revert({ id: first.id })
  expect(await project.read('a.txt')).toBe('1\n2\n3\nfour\n5\n6\nseven\n')
  expect(await project.read('b.txt')).toBe('other\n')
  expect(await project.exists('.git')).toBe(false)
})

test("a revert leaves the user's refs, index, hooks and other files alone", async ({ project }) => {
  await project.write('a.txt', 'a\n')
  await project.write('b.txt', 'b\n')
  await project.repo()
  const turn = await project.exec('echo agent >a.txt')
  await project.repo()
  await project.write('b.txt', 'staged\n')
  await project.git('add', 'b.txt')
  await utimes(join(project.directory, 'b.txt'), 1e9, 1e9)
  await project.write('../hooks/reference-transaction', `#!/bin/sh\ntouch ${project.beside}/hook-ran; exit 1\n`)
  await chmod(join(project.beside, 'hooks/reference-transaction'), 0o755)
  await project.git('config', '--global', 'core.hooksPath', join(project.beside, 'hooks'))
  const state = async () => [
    await project.git('for-each-ref'),
    await project.git('ls-files', '-s'),
    (await stat(join(project.directory, 'b.txt'))).mtimeMs,
  ]
  const before = await state()
  await project.api.operations.revert({ id: turn.id })
  expect(await project.read('a.txt')).toBe('a\n')
  expect(await state()).toEqual(before)
  expect(await project.exists('../hook-ran')).toBe(false)
})

test('a folder that a turn stopped ignoring survives its revert', async ({ project }) => {
  await project.write('.gitignore', 'data/\n')
  await project.write('data/rows.csv', '1,2\n')
  await project.repo()
  await project.api.operations.revert({ id: (await project.exec(': >.gitignore')).id })
  expect([await project.read('.gitignore'), await project.read('data/rows.csv')]).toEqual(['data/\n', '1,2\n'])
})

test('a turn lists what it could not cover', async ({ project }) => {
  await project.write('.gitignore', 'node_modules/\n')
  await project.repo()
  const turn = await project.exec('mkdir -p node_modules/x; echo 1 >node_modules/x/i.js')
  expect(turn.uncovered.map(({ path }) => path)).toEqual([expect.stringContaining('node_modules')])
})

test('an overlap writes nothing until it is resolved, and undo brings back what "take" overwrote', async ({
  project,
}) => {
  await project.write('a.txt', 'a\n')
  await project.write('b.txt', 'b\n')
  const { id } = await project.exec('echo agent >a.txt; echo agent >b.txt')
  await project.write('a.txt', 'mine\n')
  expect(await project.api.operations.revert({ id })).toMatchObject({
    status: 'conflict',
    id: null,
    conflicts: [{ path: 'a.txt' }],
  })
  expect([await project.read('a.txt'), await project.read('b.txt')]).toEqual(['mine\n', 'agent\n'])

  await project.api.operations.revert({ id, resolve: 'take' })
  expect([await project.read('a.txt'), await project.read('b.txt')]).toEqual(['a\n', 'b\n'])
  await undo(project)
  expect([await project.read('a.txt'), await project.read('b.txt')]).toEqual(['mine\n', 'agent\n'])
})

test('one file or one hunk can be reverted, and then the rest', async ({ project }) => {
  const lines = Array.from({ length: 30 }, (_, n) => `${n}\n`).join('')
  await project.write('a.txt', lines)
  const { id } = await project.exec('sed -i.bak -e s/^0$/first/ -e s/^29$/last/ a.txt; rm a.txt.bak; echo b >b.txt')
  await project.api.operations.revert({ id, files: ['b.txt'] })
  expect(await project.exists('b.txt')).toBe(false)
  expect(await project.api.review.hunks({ id, path: 'a.txt' })).toHaveLength(2)
  await project.api.operations.revert({ id, hunk: { path: 'a.txt', index: 1 } })
  expect(await project.read('a.txt')).toBe(lines.replace('0', 'first'))
  expect((await project.api.commits.get({ id })).reverted).toBe(false)
  await expect(project.api.operations.revert({ id, files: ['c.txt'] })).rejects.toThrow('did not change c.txt')
  await project.api.operations.revert({ id })
  expect(await project.read('a.txt')).toBe(lines)
})

test('undo walks back through the log, and redo forwards again', async ({ project }) => {
  await project.exec('echo 1 >a.txt')
  const second = await project.exec('echo 2 >a.txt')
  await project.api.operations.revert({ id: second.id })
  const seen = []
  for (const move of [undo, undo, undo, redo, redo, redo]) {
    await move(project)
    seen.push((await project.exists('a.txt')) ? await project.read('a.txt') : null)
  }
  expect(seen).toEqual(['2\n', '1\n', null, '1\n', '2\n', '1\n'])
  await expect(redo(project)).rejects.toMatchObject({ code: 'NothingToDoError' })
})

test('a reverted turn is marked, the model is told, and Redo restores it', async ({ project }) => {
  const { id } = await project.exec('echo 1 >a.txt')
  await project.api.operations.revert({ id })
  expect((await project.api.commits.get({ id })).reverted).toBe(true)
  expect(await modelInput(project)).toMatch(/The user reverted .*a\.txt \(deleted\)/)
  await expect(project.api.operations.revert({ id })).rejects.toThrow('already reverted')
  await project.api.operations.restore({ id })
  expect(await project.read('a.txt')).toBe('1\n')
  expect((await project.api.commits.get({ id })).reverted).toBe(false)
})

test('a running turn is stopped for a revert only with consent', async ({ project }) => {
  const { branch } = await project.locate()
  const { id } = await project.api.turns.send({ branchId: branch.id, prompt: '!echo x >a.txt; sleep 600' })
  await vi.waitFor(async () => expect(await project.exists('a.txt')).toBe(true), 60_000)
  await expect(project.api.operations.revert({ id })).rejects.toMatchObject({ code: 'BusyError' })
  await project.api.operations.revert({ id, stopRunning: true })
  expect(await project.exists('a.txt')).toBe(false)
  expect((await project.api.turns.wait({ id })).status).toBe('interrupted')
})

test('what the user saves between two tool calls is not the turn', async ({ project, model: _model }) => {
  const { branch } = await project.locate()
  const prompt = script(['write', { path: 'a.txt', content: 'a' }], ['shell', { command: 'echo b >b.txt' }])
  const { id } = await project.api.turns.send({ branchId: branch.id, prompt, approve: 'edits' })
  await vi.waitFor(async () => expect(await project.api.inbox.list()).toHaveLength(1), 60_000)
  await project.write('mine.txt', 'mine\n')
  await project.api.inbox.answer({ id: (await project.api.inbox.list())[0]!.id, decision: 'allow' })
  expect((await project.api.turns.wait({ id })).files.map(({ path }) => path)).toEqual(['a.txt', 'b.txt'])
  await project.api.operations.revert({ id })
  expect(fingerprint(project.directory).map(([path]) => path)).toEqual(['mine.txt'])
})

test("a file tool's write into an ignored folder goes back after a restart", async ({ project, model: _model }) => {
  await project.write('.gitignore', 'dist/\n')
  await project.write('dist/app.js', 'old\n')
  await project.repo()
  const { id } = await project.run(
    script(['read', { path: 'dist/app.js' }], ['write', { path: 'dist/app.js', content: 'new\n' }]),
  )
  expect(await project.read('dist/app.js')).toBe('new\n')
  await project.restart()
  await project.api.operations.revert({ id })
  expect(await project.read('dist/app.js')).toBe('old\n')
})

testInOwnHost('clean-up expires old turns, says so, and leaves the rest revertable', async ({ project }) => {
  const old = await project.exec('echo old >old.txt')
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 100 * 86_400_000, shouldAdvanceTime: true })
  try {
    await project.write('a.txt', 'only in the backup\n')
    const recent = await project.exec('rm a.txt')
    await project.exec('true')
    await project.restart()
    expect((await project.api.storage.clean()).expired).toBe(1)
    await expect(project.api.operations.revert({ id: old.id })).rejects.toMatchObject({ code: 'ExpiredError' })
    await project.api.operations.revert({ id: recent.id })
    expect(await project.read('a.txt')).toBe('only in the backup\n')
  } finally {
    vi.useRealTimers()
  }
})

testInOwnHost('a store over its limit loses its oldest backups, never the latest turn', async ({ project }) => {
  await project.api.settings.set({ path: ['limits', 'storeGigabytes'], value: 1e-9 })
  const first = await project.exec('echo 1 >a.txt')
  const last = await project.exec('echo 2 >a.txt')
  await project.api.storage.clean()
  expect((await project.api.commits.get({ id: first.id })).expired).toBe(true)
  await project.api.operations.revert({ id: last.id })
  expect(await project.read('a.txt')).toBe('1\n')
})

test('a revert leaves what the turn moved out of an uncovered folder, which has no other copy', async ({ project }) => {
  await project.write('.gitignore', 'dist/\n.cache/\n')
  await project.write('dist/raw/survey.csv', 'years of answers\n')
  await project.write('.cache/report.pdf', 'the only one\n')
  await project.write('src/a.txt', 'a\n')
  await project.repo()
  const turn = await project.exec(
    'mkdir old; mv dist old/answers; mv .cache/report.pdf .; echo b >.cache/b.txt; mv .cache/b.txt .; mv src lib',
  )
  const moved = turn.uncovered.filter(({ reason }) => reason.includes('moved here'))
  expect(moved.map(({ path }) => path).toSorted()).toEqual(['old/answers', 'report.pdf'])

  await project.restart()
  expect((await project.api.operations.revert({ id: turn.id })).status).toBe('applied')
  expect(await project.read('old/answers/raw/survey.csv')).toBe('years of answers\n')
  expect(await project.read('report.pdf')).toBe('the only one\n')
  expect(await project.read('src/a.txt')).toBe('a\n')
  expect([await project.exists('b.txt'), await project.exists('lib')]).toEqual([false, false])
})

test('what a turn makes in an uncovered folder, or only puts aside there, is reverted', async ({ project, model }) => {
  await project.write('.gitignore', '.cache/\n')
  await project.write('.cache/.keep', '')
  await project.write('src/a.txt', 'a\n')
  const before = fingerprint(project.directory)
  const turn = await project.run(
    script(
      ['shell', { command: 'echo made >.cache/made.txt; mv src .cache/' }],
      ['shell', { command: 'mv .cache/made.txt .cache/src .; echo more >>src/a.txt' }],
    ),
  )
  expect(model.requests).toHaveLength(3)
  expect(turn.files).toEqual([
    { path: 'src/a.txt', change: 'modified' },
    { path: 'made.txt', change: 'added' },
  ])
  await project.api.operations.revert({ id: turn.id })
  expect(fingerprint(project.directory)).toEqual(before)
})
