import { expect } from 'vitest'
import type { ShipChoice } from '../../shared/contract/ship.ts'
import { test, type TestProject } from '../support/project.ts'
import { collectGarbage } from '../worktrees/worktree-steps.ts'
import { at, repositoryWithWorktree, type Place } from './repository.ts'

function conclude(project: TestProject, place: Place, chosen: Record<string, ShipChoice>): Promise<{ text: string }> {
  const choices = Object.entries(chosen).map(([path, choice]) => ({ path, choice }))
  return project.api.ship.commit({ ...at(place), files: [], message: 'Merge', choices })
}

test('a conflict stops the landing, and is resolved in the worktree through an update', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { workspaceId } = tree
  const { ship } = project.api
  await tree.commit('Work', { 'a.txt': 'work\n' })
  await main.commit('Main', { 'a.txt': 'main\n', 'b.txt': 'B\n' })
  await tree.write('c.txt', 'uncommitted\n')
  await expect(ship.land({ workspaceId, method: 'merge' })).rejects.toThrow('conflict in a.txt')

  await ship.update({ workspaceId })
  await ship.abortUpdate({ workspaceId })
  expect(await tree.git('status', '--porcelain')).toBe(' M c.txt')

  expect((await ship.update({ workspaceId })).text).toContain('conflicts in a.txt')
  expect(await ship.status({ workspaceId })).toMatchObject({ merging: true, conflicts: [{ path: 'a.txt' }] })
  const files = ['a.txt']
  const message = await ship.suggestMessage({ workspaceId, files })
  await expect(ship.commit({ workspaceId, files, message })).rejects.toThrow('still in conflict')
  const edited = { workspaceId, files, message, choices: [{ path: 'a.txt', choice: 'edited' as const }] }
  await expect(ship.commit(edited)).rejects.toThrow('markers remain')
  await tree.write('a.txt', 'both\n')
  await ship.commit(edited)

  await ship.land({ workspaceId, method: 'merge' })
  expect(await main.git('log', '-1', '--format=%s')).toBe(`Merge branch 'main' into ${tree.branch}`)
  expect(await main.read('a.txt')).toBe('both\n')
  expect(await tree.git('status', '--porcelain')).toBe(' M c.txt')
})

test('an update keeps uncommitted work, and refuses to overwrite it', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { workspaceId } = tree
  await tree.write('a.txt', 'mine\n')
  await main.commit('Apart', { 'b.txt': 'B\n' })
  await project.api.ship.update({ workspaceId })
  expect(await tree.read('b.txt')).toBe('B\n')

  await main.commit('In the way', { 'a.txt': 'A\n' })
  await expect(project.api.ship.update({ workspaceId })).rejects.toThrow('would overwrite a.txt')
  expect(await tree.read('a.txt')).toBe('mine\n')
})

test('aborting an update saves the edits that git drops', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { workspaceId } = tree
  await tree.commit('Work', { 'a.txt': 'work\n' })
  await main.commit('Main', { 'a.txt': 'main\n' })
  await project.api.ship.update({ workspaceId })
  await tree.write('a.txt', 'an hour of resolving\n')
  const { text } = await project.api.ship.abortUpdate({ workspaceId })
  expect(await tree.read('a.txt')).toBe('work\n')

  await collectGarbage(project)
  await tree.git(.../git (restore .*) FILE/.exec(text)![1]!.split(' '), 'a.txt')
  expect(await tree.read('a.txt')).toBe('an hour of resolving\n')
})

test('an update that is resolved to no change at all can still be committed', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const { workspaceId } = tree
  const commit = () => project.api.ship.commit({ workspaceId, files: [], message: 'Keep ours' })
  await tree.commit('Work', { 'a.txt': 'work\n' })
  await main.commit('Main', { 'a.txt': 'main\n' })
  await expect(commit()).rejects.toMatchObject({ code: 'InvalidInputError' })
  await project.api.ship.update({ workspaceId })
  await tree.git('checkout', 'HEAD', '--', 'a.txt')
  await commit()
  expect(await project.api.ship.status({ workspaceId })).toMatchObject({ merging: false, behind: 0 })
})

test.for(['ours', 'theirs'] as const)(
  'text, binary and delete conflicts each wait for a choice: %s',
  async (side, { project }) => {
    const { main, tree } = await repositoryWithWorktree(project)
    const lines = (first: string, middle: string, last: string): string => `${first}\n-\n-\n${middle}\n-\n-\n${last}\n`
    await main.commit('Shared', { 'a.txt': lines('1', '2', '3'), 'logo.png': '\0base' })
    await project.api.ship.update(at(tree))
    await tree.git('rm', '-q', 'b.txt')
    await tree.commit('Work', { 'a.txt': lines('one', 'ours', '3'), 'logo.png': '\0ours', 'c.txt': 'ours\n' })
    await main.git('rm', '-q', 'c.txt')
    await main.commit('Main', { 'a.txt': lines('1', 'theirs', 'three'), 'logo.png': '\0theirs', 'b.txt': 'theirs\n' })
    await project.api.ship.update(at(tree))
    await main.commit('Moves on', { 'later.txt': 'later\n' })
    expect(await project.api.ship.status(at(tree))).toMatchObject({
      mergingFrom: 'main',
      conflicts: [
        { path: 'a.txt', ours: true, theirs: true },
        { path: 'b.txt', ours: false, theirs: true },
        { path: 'c.txt', ours: true, theirs: false },
        { path: 'logo.png', ours: true, theirs: true },
      ],
    })
    expect(await tree.read('a.txt')).toContain(`<<<<<<< ${tree.branch}\nours\n=======\ntheirs\n>>>>>>> main\n`)
    await expect(conclude(project, tree, { 'a.txt': side })).rejects.toThrow(
      'b.txt, c.txt, logo.png: still in conflict',
    )

    await tree.write('a.txt', 'half resolved\n')
    const { text } = await conclude(project, tree, { 'a.txt': side, 'b.txt': side, 'c.txt': side, 'logo.png': side })
    expect([await tree.read('a.txt'), await tree.read('logo.png')]).toEqual([lines('one', side, 'three'), `\0${side}`])
    expect(await tree.git('ls-files')).toBe(`a.txt\n${side === 'ours' ? 'c' : 'b'}.txt\nlogo.png`)
    expect(await tree.git('status', '--porcelain')).toBe('')
    expect(await tree.git('show', `${/--source=(\w+)/.exec(text)![1]}:a.txt`)).toBe('half resolved')
  },
)

test('a file that both branches renamed cannot be dropped under both names', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  for (const [place, name] of [
    [tree, 'ours.txt'],
    [main, 'theirs.txt'],
  ] as const) {
    await place.git('mv', 'a.txt', name)
    await place.git('commit', '-q', '-m', 'Rename')
  }
  await project.api.ship.update(at(tree))
  await expect(conclude(project, tree, { 'ours.txt': 'theirs', 'theirs.txt': 'ours' })).rejects.toThrow('both names')
  await conclude(project, tree, { 'ours.txt': 'theirs', 'theirs.txt': 'theirs' })
  expect(await tree.git('diff', 'main')).toBe('')
  expect(await tree.git('status', '--porcelain')).toBe('')
})

test('markers are not committed, even after git add, or outside a merge', async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  await tree.commit('Work', { 'a.txt': 'work\n' })
  await main.commit('Main', { 'a.txt': 'main\n' })
  await project.api.ship.update(at(tree))
  await tree.git('add', '--all')
  await expect(conclude(project, tree, {})).rejects.toThrow('a.txt: conflict markers remain')

  await expect(main.git('cherry-pick', '--no-commit', tree.branch)).rejects.toThrow('could not apply')
  const commit = { ...at(main), files: ['a.txt'], message: 'Pick' }
  await expect(project.api.ship.commit(commit)).rejects.toThrow('still in conflict')
  await project.api.ship.commit({ ...commit, choices: [{ path: 'a.txt', choice: 'theirs' }] })
  expect(await main.git('show', 'HEAD:a.txt')).toBe('work')
})
