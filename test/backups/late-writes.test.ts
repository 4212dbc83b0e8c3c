import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect } from 'vitest'
import { nothingWritten } from '../../electron/snapshots/calls/writers.ts'
import { beginLateWrite } from '../../electron/turns/late-writes.ts'
import type { Workspace } from '../../electron/workspaces/workspace.ts'
import { test, type TestProject } from '../support/project.ts'

function workspaceOf({ context }: TestProject, commitId: string): Workspace {
  return context.workspaces.get(context.db.commits.get(commitId).workspaceId!)
}

/** Runs `line` as a process that the turn left behind, which is seen to write `paths`. */
async function writeLate(project: TestProject, id: string, line: string, ...paths: string[]): Promise<void> {
  const end = await beginLateWrite(project.context, workspaceOf(project, id), id)
  execFileSync('sh', ['-ec', line], { cwd: project.directory })
  await end({ ...nothingWritten, paths })
}

test("late writes are their turn's, only on the branches that have them", async ({ project }) => {
  for (const name of ['gen', 'src/a', 'mine']) await project.write(name, 'old\n')
  await project.repo()
  const start = await project.exec('true')
  const { id } = await project.exec('echo turn >turn')
  const early = await project.api.branches.fork({ commitId: id })
  await project.exec('echo later >src/a')
  await writeLate(project, id, 'rm -r src; echo new >gen; echo saved >mine', 'src', 'src/a', 'gen')
  const late = await project.api.branches.fork({ commitId: (await project.exec('true')).id })
  await project.restart()
  const { operations, commits } = project.api
  const read = (directory: string, ...names: string[]): Promise<string[]> =>
    Promise.all(names.map((name) => project.read(join(directory, name))))
  expect((await commits.get({ id })).files.map(({ path }) => path)).toEqual(['turn', 'gen', 'src/a'])

  // The early fork made the same change itself, and keeps it.
  await project.exec('echo new >gen', { branchId: early.branchId })
  await operations.revert({ id, branchId: early.branchId })
  expect(await read(early.directory, 'gen', 'src/a')).toEqual(['new\n', 'old\n'])
  await operations.revert({ id, branchId: late.branchId })
  expect(await read(late.directory, 'gen', 'src/a', 'mine')).toEqual(['old\n', 'later\n', 'saved\n'])
  const into = (await project.locate()).branch.id
  const merge = await operations.merge({ into, branches: [early.branchId], only: 'files', dryRun: true })
  expect(merge.files.map(({ path }) => path)).toEqual(['turn'])

  // The deletion came after the later turn, so it is taken back first.
  expect(await operations.rewind({ id: start.id })).toMatchObject({ status: 'applied' })
  expect(await read('.', 'gen', 'src/a', 'mine')).toEqual(['old\n', 'old\n', 'saved\n'])
  await writeLate(project, id, 'touch after', 'after')
  expect((await commits.get({ id })).files).toHaveLength(3)
})

test('a watcher has few entries, and a revert stops it and takes back its last writes', async ({ project }) => {
  await project.write('mine', '0\n')
  const { id } = await project.exec('true')
  const entries = (): number => project.context.db.manifests.of(id).filter(({ late }) => late).length
  for (const n of [1, 2, 3])
    await writeLate(project, id, `mkdir -p out; echo ${n} >out/a; touch out/${n}`, 'out/a', `out/${n}`)
  expect(entries()).toBe(1)
  // Each burst rewrites a file that the user has just saved, so none can be joined without loss.
  for (let n = 1; n <= 34; n++) {
    await project.write('mine', `${n}\n`)
    await writeLate(project, id, 'echo formatted >>mine', 'mine')
  }
  expect(entries()).toBe(32)

  const workspace = workspaceOf(project, id)
  workspace.leftovers = (ids) => (ids.includes(id) ? ['watch'] : [])
  workspace.stopLeftovers = () => writeLate(project, id, 'touch out/last', 'out/last').then(() => true)
  const { operations } = project.api
  expect(await operations.revert({ id })).toMatchObject({ status: 'conflict', unsure: ['mine'], stops: ['watch'] })
  expect(await project.exists('out/last')).toBe(false)
  expect(await operations.revert({ id, unsure: 'keep' })).toMatchObject({ status: 'applied' })
  expect([await project.exists('out'), await project.read('mine')]).toEqual([false, '34\nformatted\n'])
})
