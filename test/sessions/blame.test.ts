import { expect } from 'vitest'
import type { BlameInput } from '../../shared/contract/commits.ts'
import { repositoryWithWorktree } from '../ship/repository.ts'
import type { TestProject } from '../support/project.ts'
import { merge, redo, script, spawn, test, undo } from './story.ts'

const numbers = '1\n2\n3\n4\n5\n6\n7\n8\n9\n'

/** The lines that have a turn, each with that turn's name in `turns`. By default as the project's branch has them. */
async function authors(project: TestProject, path: string, turns: object, at?: Partial<BlameInput>): Promise<string> {
  const { lines } = await project.api.review.blameFile({
    path,
    ...(at ?? { branchId: (await project.locate()).branch.id }),
  })
  const names = new Map(Object.entries(turns).map(([name, { id }]) => [id, name]))
  return lines.flatMap(({ id, text }) => (id ? `${text}:${names.get(id) ?? id}` : [])).join(' ')
}

test('a line keeps its turn through reverts, their undo, rewinds and compaction', async ({ project, model }) => {
  const { operations, branches } = project.api
  await project.write('a.txt', numbers)
  const a = await project.exec('sed -i s/1/one/ a.txt')
  const b = await project.exec('sed -i -e s/one/uno/ -e s/5/five/ a.txt')
  await project.write('a.txt', (await project.read('a.txt')).replace('3', 'mine'))
  const c = await project.exec('sed -i s/9/nine/ a.txt')
  const turns = { a, b, c }
  const now = () => authors(project, 'a.txt', turns)
  const whole = 'uno:b five:b nine:c'
  expect(await now()).toBe(whole)

  await operations.revert({ id: b.id })
  expect(await now()).toBe('one:a nine:c')
  expect(await authors(project, 'a.txt', turns, { commitId: b.id })).toBe('uno:b five:b')
  await undo(project)
  expect(await now()).toBe(whole)
  await redo(project)
  await operations.restore({ id: b.id })
  expect(await now()).toBe(whole)
  await operations.revert({ id: b.id, hunk: { path: 'a.txt', index: 0 } })
  expect(await now()).toBe('one:a five:b nine:c')

  // Another turn writes the very line again, and a rewind gives it back to the first.
  await project.exec('sed -i s/one/gone/ a.txt')
  Object.assign(turns, { again: await project.exec('sed -i -e s/gone/one/ -e s/7/seven/ a.txt') })
  expect(await now()).toBe('one:again five:b seven:again nine:c')
  await operations.rewind({ id: a.id })
  expect(await now()).toBe('one:a')
  await undo(project)
  // A model must have answered for there to be one that can summarise.
  await project.run('Hello', { env: model.env })
  await branches.compact({ branchId: (await project.locate()).branch.id })
  expect(await now()).toBe('one:again five:b seven:again nine:c')

  // What the user types is theirs, even where a turn once wrote the same.
  await project.write('a.txt', (await project.read('a.txt')).replace('one', 'uno'))
  expect(await now()).toBe('five:b seven:again nine:c')

  // So is a line that they keep when its turn is reverted.
  const pair = await project.exec('printf "x\\ny\\n" >>a.txt; touch other')
  await project.write('a.txt', (await project.read('a.txt')).replace('y', 'z'))
  await operations.revert({ id: pair.id, resolve: 'keep' })
  expect([await project.read('a.txt'), await now()]).toEqual([
    expect.stringContaining('x\nz'),
    'five:b seven:again nine:c',
  ])
})

test('a line keeps its turn through renames, merges, forks and sessions', async ({ project, model }) => {
  const { api } = project
  await project.write('a.txt', numbers)
  await project.repo()
  const base = await project.exec('sed -i s/1/one/ a.txt')
  const twin = await spawn(project, 'twin', 'sed -i s/9/nine/ a.txt')
  const sub = await spawn(project, 'sub', 'sed -i s/9/nine/ a.txt')
  const shell = (command: string) => ['shell', { command }]
  // One call drops a line that the next puts back, and the file moves in two more.
  const steps = ['sed -i s/one/x/ a.txt', 'sed -i -e s/x/one/ -e s/3/three/ a.txt', 'cp a.txt b.txt', 'rm a.txt']
  const moved = await project.run(script(...steps.map(shell)), { env: model.env })
  const turns = { base, twin, sub, moved }
  await merge(project, ['sub'])
  expect(await authors(project, 'b.txt', turns)).toBe('one:base three:moved nine:sub')
  expect(await authors(project, 'a.txt', turns, { branchId: twin.branchId })).toBe('one:base nine:twin')
  await undo(project)
  expect(await authors(project, 'b.txt', turns)).toBe('one:base three:moved')
  await redo(project)

  const { branchId } = await api.branches.fork({ commitId: base.id })
  Object.assign(turns, { forked: await project.exec('sed -i s/5/five/ a.txt', { branchId }) })
  expect(await authors(project, 'a.txt', turns, { branchId })).toBe('one:base five:forked')

  await project.exec('touch other')
  await project.write('c.txt', (await project.read('b.txt')).replace('7', 'mine'))
  await project.git('clean', '-qf', 'b.txt')
  const { branch } = await project.locate({ fresh: true })
  const at = { branchId: branch.id }
  expect(await authors(project, 'c.txt', turns, at)).toBe('one:base three:moved nine:sub')
  for (const line of ['touch x', 'touch y', 'sed -i "s/$/\\r/" c.txt', 'mv c.txt d.txt']) await project.exec(line, at)
  expect(await authors(project, 'd.txt', turns, at)).toBe('one:base three:moved nine:sub')

  const { projectId, files } = await api.review.diff({ scope: { type: 'commit', id: moved.id } })
  const blob = files.find(({ path }) => path === 'a.txt')!.before!.blob!
  expect(await authors(project, 'a.txt', turns, { projectId, commitId: moved.id, blob })).toBe('one:base')
})

test('a line keeps its turn when git carries it to another workspace', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  await main.commit('Numbers', { 'a.txt': numbers })
  await tree.git('merge', '-q', 'main')
  const { branch } = await project.locate({ directory: tree.directory })
  const landed = await project.exec('sed -i s/1/one/ a.txt', { branchId: branch.id })
  const local = await project.exec('sed -i s/9/nine/ a.txt')
  const turns = { landed, local }
  await main.write('a.txt', (await main.read('a.txt')).replace('1', 'one'))
  expect(await authors(project, 'a.txt', turns)).toBe('nine:local')

  await main.commit('Nine', { 'a.txt': numbers.replace('9', 'nine') })
  await tree.git('commit', '-qam', 'One')
  await project.api.ship.land({ workspaceId: tree.workspaceId, method: 'squash' })
  expect(await authors(project, 'a.txt', turns)).toBe('one:landed nine:local')

  const {
    project: { id: projectId },
  } = await project.api.projects.open({ directory: project.directory })
  const { directory } = await project.api.worktrees.create({ projectId, wait: true })
  const next = await project.locate({ directory })
  expect(await authors(project, 'a.txt', turns, { branchId: next.branch.id })).toBe('one:landed nine:local')
})

test('what has no lines is refused with the reason', async ({ project }) => {
  await project.exec('mkdir folder; printf "a\\0b" >binary; : >empty')
  const branchId = (await project.locate()).branch.id
  const blame = (path: string) => project.api.review.blameFile({ branchId, path })
  await expect(blame('../elsewhere')).rejects.toThrow('There is no file ../elsewhere.')
  await expect(blame('folder')).rejects.toThrow('it is a folder')
  await expect(blame('binary')).rejects.toThrow('it is not text')
  await expect(project.api.review.blameFile({ path: 'empty' })).rejects.toThrow('Give a branchId')
  expect(await blame('empty')).toEqual({ lines: [], turns: [] })
})
