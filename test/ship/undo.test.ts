import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../support/project.ts'
import { create, gateIn, remove } from '../worktrees/worktree-steps.ts'
import { at, repositoryWithWorktree } from './repository.ts'

test.for(['merge', 'squash'] as const)(
  "a %s is undone and redone from the worktree's session, and uncommitted work stays",
  async (method, { project }) => {
    const { main, tree } = await repositoryWithWorktree(project)
    const { operations, ship } = project.api
    const { session, branch } = await project.locate({ directory: tree.directory })
    await project.exec('echo A > a.txt; echo new > new.txt; git add .; git commit -m Work', { branchId: branch.id })
    const { operationId: id } = await ship.land({ ...at(tree), method })
    const landed = await main.git('rev-parse', 'HEAD')
    const latest = async (): Promise<unknown> => (await operations.list({ projectId: session.projectId }))[0]
    expect(await latest()).toMatchObject({ id, kind: 'land', sessionId: session.id, undone: false })
    await main.write('b.txt', 'staged\n')
    await main.git('add', 'b.txt')
    await main.write('c.txt', 'unstaged\n')

    await operations.undo({ branchId: branch.id, dryRun: true })
    expect(await main.git('rev-parse', 'HEAD')).toBe(landed)
    expect((await operations.undo({ branchId: branch.id })).text).toBe(`Undid: Landed ${tree.branch} on main.`)
    expect(await main.git('log', '--format=%s')).toBe('start')
    expect(await main.git('status', '--porcelain')).toBe('M  b.txt\n M c.txt')
    expect(await tree.read('a.txt')).toBe('A\n')
    expect(await latest()).toMatchObject({ id, undone: true })
    expect(await ship.status(at(tree))).toMatchObject({ ahead: 1, behind: 0, pushes: tree.branch })

    await operations.redo({ branchId: branch.id })
    expect(await main.git('rev-parse', 'HEAD')).toBe(landed)
    expect(await main.git('status', '--porcelain')).toBe('M  b.txt\n M c.txt')
    expect(await ship.status(at(tree))).toMatchObject({ ahead: 0, pushes: 'main' })
  },
)

test('an undo waits until edits to the landed files are out of its way', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  await tree.commit('Work', { 'a.txt': 'A\n', 'new.txt': 'new\n' })
  const { operationId: id } = await project.api.ship.land({ ...at(tree), method: 'squash' })
  await remove(project, tree.directory)
  for (const path of ['a.txt', 'new.txt']) await main.write(path, 'mine\n')
  for (const dryRun of [true, false])
    await expect(project.api.operations.undo({ id, dryRun })).rejects.toThrow('would overwrite a.txt, new.txt')
  expect([await main.read('a.txt'), await main.read('new.txt')]).toEqual(['mine\n', 'mine\n'])

  await main.git('stash', '-q')
  await project.api.operations.undo({ id })
  expect([await main.read('a.txt'), await project.exists('new.txt')]).toEqual(['a\n', false])
})

test.for(['merge', 'squash'] as const)('a %s that was pushed stays', async (method, { project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { operations, ship } = project.api
  const remote = join(project.directory, '.git/remote.git')
  await main.git('init', '-q', '--bare', remote)
  await main.git('remote', 'add', 'origin', remote)
  await tree.commit('Work', { 'a.txt': 'A\n' })
  await ship.push(at(tree))
  await ship.land({ ...at(tree), method })
  // Only the worktree's own branch is pushed so far.
  await operations.undo(at(tree))
  await operations.redo(at(tree))

  await ship.push(at(tree))
  await expect(operations.undo(at(tree))).rejects.toThrow('it has been pushed to origin/main')
  expect([await main.git('log', '--format=%s'), await main.read('a.txt')]).toEqual(['Work\nstart', 'A\n'])
})

test('a landing that was built on stays, and is not redone over later commits', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { operations, ship } = project.api
  await tree.commit('One', { 'a.txt': 'A\n' })
  await tree.commit('Two', { 'b.txt': 'B\n' })
  await ship.land({ ...at(tree), method: 'squash' })
  const other = await create(project)
  await project.git('-C', other.directory, 'commit', '-q', '--allow-empty', '-m', 'On top')
  await expect(operations.undo(at(tree))).rejects.toThrow(`${other.branch} has been built on it`)
  await project.git('-C', other.directory, 'reset', '-q', 'HEAD~')
  await main.commit('Later', { 'c.txt': 'C\n' })
  await expect(operations.undo(at(tree))).rejects.toThrow('main has been built on it')

  await main.git('reset', '-q', '--hard', 'HEAD~')
  await operations.undo(at(tree))
  await main.commit('Instead', { 'c.txt': 'C\n' })
  await expect(operations.redo(at(tree))).rejects.toThrow('Cannot move main: it has moved on since')
  expect(await main.git('log', '--format=%s')).toBe('Instead\nstart')
})

test("an undo that may stop a command in the base's checkout is no part of that turn", async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  await tree.commit('Work', { 'a.txt': 'A\n' })
  await project.api.ship.land({ ...at(tree), method: 'merge' })
  const gate = gateIn(project, 'turn')
  const turn = project.exec(gate.command)
  await expect.poll(gate.isReached).toBe(true)
  await project.api.operations.undo({ ...at(tree), stopRunning: true })
  expect([(await turn).files, await main.read('a.txt')]).toEqual([[], 'a\n'])
})
