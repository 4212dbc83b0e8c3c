import { once } from 'node:events'
import { join } from 'node:path'
import { expect } from 'vitest'
import { pleach, pleachJson } from '../support/cli.ts'
import { test } from '../support/project.ts'

test('a turn is logged, shown, reverted, undone and redone', async ({ project }) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  const { value: turn } = await pleachJson(project, 'exec', '--', 'sh', '-c', 'echo b >a.txt')
  expect(turn).toMatchObject({
    status: 'done',
    directory: project.directory,
    files: [{ path: 'a.txt', change: 'modified' }],
  })
  expect((await pleachJson(project, 'log')).value[0]).toMatchObject({ id: turn.id, kind: 'turn', status: 'done' })
  expect((await pleach(project, 'show', turn.id.slice(0, 8))).stdout).toContain('-a\n+b')
  expect((await pleach(project, 'context', turn.id)).stdout).toContain('echo b >a.txt')

  expect((await pleachJson(project, 'revert', turn.id, '--dry-run')).value.status).toBe('preview')
  expect(await project.read('a.txt')).toBe('b\n')
  expect((await pleach(project, 'revert', turn.id)).stdout).toContain('M a.txt')
  expect(await project.read('a.txt')).toBe('a\n')
  await pleach(project, 'undo')
  expect(await project.read('a.txt')).toBe('b\n')
  expect((await pleach(project, 'operations')).stdout).toMatch(/revert +undone/)
  await pleach(project, 'redo')
  expect(await project.read('a.txt')).toBe('a\n')
})

test('a conflict exits with 3 until it is resolved', async ({ project }) => {
  await project.write('a.txt', 'a\n')
  const { id } = await project.exec('echo agent >a.txt')
  await project.write('a.txt', 'mine\n')
  expect(await pleachJson(project, 'revert', id)).toMatchObject({
    exitCode: 3,
    value: { status: 'conflict', conflicts: [{ path: 'a.txt' }] },
  })
  expect(await project.read('a.txt')).toBe('mine\n')
  expect((await pleach(project, 'revert', id, '--resolve', 'take')).exitCode).toBe(0)
  expect(await project.read('a.txt')).toBe('a\n')
})

test('a line end or an escape code in a name is shown, and forges no line', async ({ project }) => {
  await project.repo()
  const [name, shown] = ['a\n  D forged\x1b[2K', 'a\\n  D forged\\u001b[2K']
  const turn = await pleach(project, 'exec', '--', 'sh', '-c', 'echo agent >"$0"', name)
  const { id, sessionId } = (await pleachJson(project, 'log')).value[0]
  await project.api.sessions.update({ sessionId, title: name })
  const printed = [turn, await pleach(project, 'show', id), await pleach(project, 'sessions')]
  await project.write(name, 'mine\n')
  printed.push(await pleach(project, 'revert', id), await pleach(project, 'revert', id, '--resolve', 'take'))
  for (const { stdout, stderr } of printed) expect(stdout + stderr).toContain(shown)

  printed.push(await pleach(project, 'show', (await pleachJson(project, 'log')).value[0].id))
  printed.push(await pleach(project, 'operations'), await pleach(project, '-C', name, 'log'))
  for (const { stdout, stderr } of printed) {
    expect(stdout + stderr).not.toMatch(/^ {2}D forged/m)
    expect(stdout + stderr).not.toContain('\x1b')
  }
})

test('--file is relative to the current folder, and an id works from anywhere', async ({ project }) => {
  await project.write('pkg/keep.txt', '')
  await project.repo()
  const { id } = await project.exec('echo a >pkg/a.txt; echo b >pkg/b.txt')
  await pleach(project, '-C', 'pkg', 'revert', id, '--file', 'a.txt')
  expect([await project.exists('pkg/a.txt'), await project.exists('pkg/b.txt')]).toEqual([false, true])
  expect((await pleach(project, '-C', project.beside, 'revert', id)).exitCode).toBe(0)
  expect(await project.exists('pkg/b.txt')).toBe(false)
  expect((await project.api.projects.list()).projects).toHaveLength(1)
})

test('a sub-agent is merged by its label into the branch that is named', async ({ project }) => {
  await project.repo()
  const { value: red } = await pleachJson(project, 'spawn', '--label', 'red', '--', 'sh', '-c', 'echo r >red.txt')
  const { value: blue } = await pleachJson(project, 'spawn', '--label', 'blue', '!echo b >blue.txt')
  expect((await pleachJson(project, 'merge', 'red', '--into', 'green')).value.error.code).toBe('NotFoundError')
  expect((await pleachJson(project, 'merge', 'red', '--into', 'blue')).value.parentIds).toEqual([blue.id, red.id])
  expect(await project.read(join(blue.directory, 'red.txt'))).toBe('r\n')
  expect(await project.exists('red.txt')).toBe(false)
})

test('a discarded branch is restored with its worktree, and each step is undone and redone by its id', async ({
  project,
}) => {
  await project.repo()
  const { value: red } = await pleachJson(project, 'spawn', '--label', 'red', '!echo r >red.txt')
  const file = join(red.directory, 'red.txt')
  const { value: discarded } = await pleachJson(project, 'discard', 'red')
  expect(await project.exists(file)).toBe(false)
  expect((await pleach(project, 'branches')).stdout).toMatch(/sub-agent +discarded +red\n/)
  expect((await pleach(project, 'discard', 'red')).stdout).toBe('Nothing changed.\n')

  await pleach(project, 'undo', discarded.operationId.slice(0, 8))
  expect(await project.read(file)).toBe('r\n')
  await pleach(project, 'redo', discarded.operationId)
  expect(await project.exists(file)).toBe(false)
  expect((await pleach(project, 'restore', 'red')).stdout).toMatch(/^Restored red\. `pleach undo \w+` takes that back/)
  expect(await project.read(file)).toBe('r\n')
  expect((await pleachJson(project, 'restore', 'red')).value.error.code).toBe('NothingToDoError')
  await pleach(project, 'undo')
  expect(await project.exists(file)).toBe(false)
})

test('keep discards the other attempts of a Best of N', async ({ project }) => {
  await project.repo()
  const { branch } = await project.locate()
  const attempts = await project.api.turns.bestOf({ branchId: branch.id, prompt: '!echo a >a', attempts: [{}, {}] })
  for (const { id } of attempts) await project.api.turns.wait({ id })
  await pleach(project, 'keep', attempts[0]!.branch.name)
  expect((await pleachJson(project, 'branches')).value).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ id: attempts[0]!.branch.id, status: 'done' }),
      expect.objectContaining({ id: attempts[1]!.branch.id, status: 'discarded' }),
    ]),
  )
})

test("undo with --session takes back that session's latest work, not another's", async ({ project }) => {
  const { sessionId } = await project.exec('echo a >a.txt')
  await project.exec('echo b >b.txt', { branchId: (await project.locate({ fresh: true })).branch.id })
  await pleach(project, 'undo', '--session', sessionId)
  expect([await project.exists('a.txt'), await project.exists('b.txt')]).toEqual([false, true])
})

test('spawn --merge merges what is clean, and exits with 3 for what is not', async ({ project }) => {
  await project.repo()
  expect((await pleach(project, 'spawn', '--merge', '!echo a >a.txt')).exitCode).toBe(0)
  expect(await project.read('a.txt')).toBe('a\n')
  const clash = `echo theirs >a.txt; echo mine >'${project.directory}/a.txt'`
  expect((await pleach(project, 'spawn', '--merge', '--', 'sh', '-c', clash)).exitCode).toBe(3)
  expect(await project.read('a.txt')).toBe('mine\n')
})

test('fork and rewind return to a turn, and --session picks an earlier session', async ({ project }) => {
  await project.repo()
  const first = await project.exec('echo 1 >a.txt')
  await project.exec('echo 2 >a.txt')
  const { value: fork } = await pleachJson(project, 'fork', first.id)
  expect(await project.read(join(fork.directory, 'a.txt'))).toBe('1\n')
  await pleach(project, 'rewind', first.id)
  expect(await project.read('a.txt')).toBe('1\n')
  expect((await pleach(project, 'operations')).stdout).toMatch(/turn +set aside .*echo 2/)

  const { value: fresh } = await pleachJson(project, 'exec', '--new', '--', 'true')
  expect((await pleachJson(project, 'sessions')).value).toMatchObject([
    { id: fresh.sessionId },
    { id: first.sessionId },
  ])
  const { value: log } = await pleachJson(project, 'log', '--session', first.sessionId)
  expect(log).toContainEqual(expect.objectContaining({ id: first.id }))
})

test("a worktree's folder is printed alone, and its removal can be undone", async ({ project }) => {
  await project.repo()
  const directory = (
    await pleach(project, 'worktree', 'create', '--name', 'w', '--start-command', 'echo s >s.txt')
  ).stdout.trim()
  expect((await pleachJson(project, 'worktree', 'list')).value).toMatchObject([
    { name: 'w', branch: 'pleach/w', directory, status: 'ready' },
  ])
  await pleach(project, 'worktree', 'remove', directory)
  expect(await project.exists(directory)).toBe(false)
  await pleach(project, 'undo')
  expect(await project.read(join(directory, 's.txt'))).toBe('s\n')
  await pleach(project, 'worktree', 'remove', 'w')
  expect(await project.exists(directory)).toBe(false)
  await pleach(project, 'undo')
  expect((await pleach(project, 'worktree', 'reset', directory)).exitCode).toBe(0)
  expect((await pleach(project, 'worktree', 'create', '--start-command', 'exit 7')).exitCode).toBe(1)
})

test('long work says what it is doing, on standard error', async ({ project }) => {
  await project.repo()
  const go = join(project.directory, 'go')
  const command = pleach(project, 'worktree', 'create', '--start-command', `until [ -e '${go}' ]; do sleep 0.05; done`)
  await once(command.stderr, 'data')
  await project.write(go, '')
  const { stdout, stderr } = await command
  expect(stderr).toMatch(/^Running until/)
  expect(await project.exists(stdout.trim())).toBe(true)
})

test('trust is given and taken back', async ({ project }) => {
  expect((await pleachJson(project, 'trust', '--dry-run')).value.trusted).toBe(false)
  expect((await pleachJson(project, 'trust')).value.trusted).toBe(true)
  expect((await pleachJson(project, 'trust', '--revoke')).value.trusted).toBe(false)
  await project.write('.pleach.json', '{ "startCommand": ')
  await project.write('.mcp.json', '{\n  mcpServers: {}\n}')
  expect((await pleach(project, 'trust', '--dry-run')).stdout).toMatch(/\.pleach\.json:1:.*\n.*\.mcp\.json:2:3/)
})

test('a mistake in the settings file stops turns and clean-up, but not a revert', async ({ project }) => {
  const { id } = await project.exec('echo a >a.txt')
  await project.write(join(project.home, 'settings.json'), '{\n  "approve": "ask"\n')
  const error = { code: 'SettingsError', message: expect.stringContaining('settings.json:3:1') }
  expect(await pleachJson(project, 'exec', '--', 'true')).toEqual({ exitCode: 1, value: { error } })
  expect(await pleachJson(project, 'gc')).toEqual({ exitCode: 1, value: { error } })
  expect((await pleach(project, 'revert', id)).exitCode).toBe(0)
  await project.write(join(project.home, 'settings.json'), '{}')
  expect(await pleachJson(project, 'gc')).toMatchObject({ exitCode: 0, value: { expired: 0 } })
})
