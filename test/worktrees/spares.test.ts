import { readdir, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { readFiles } from '../crashes/killable.ts'
import { test, type TestProject } from '../support/project.ts'
import { cloneWithFiles, commitIn, create } from './worktree-steps.ts'

/** Once stocking has ended: the inode of one file in each spare. */
async function spareInodes(project: TestProject): Promise<number[]> {
  await project.context.worktrees.ended('spares', 'all')
  const shelf = join(project.home, 'spares')
  return Promise.all((await readdir(shelf)).map(async (name) => (await stat(join(shelf, name, 'files/d0/0.txt'))).ino))
}

async function expectLikeGitsOwn(project: TestProject, directory: string): Promise<void> {
  const plain = join(project.root, 'plain')
  await project.git('worktree', 'add', '-q', '--detach', plain)
  expect(await readFiles(directory)).toEqual(await readFiles(plain))
  expect(await project.git('-C', directory, 'status', '--short', '--ignored')).toBe('')
}

test('a spare that git never lists becomes a worktree like any other, at a later commit too', async ({ project }) => {
  await cloneWithFiles(project, 600)
  await create(project)
  const inodes = await spareInodes(project)
  expect(inodes).toHaveLength(2)
  expect((await project.git('worktree', 'list')).split('\n')).toHaveLength(2)
  await rm(join(project.directory, 'd1'), { recursive: true })
  await commitIn(project, project.directory, { 'd2/2.txt': 'changed\n', 'new.txt': 'n\n' }, 'later')

  const { directory } = await create(project)
  expect(inodes).toContain((await stat(join(directory, 'd0/0.txt'))).ino)
  await expectLikeGitsOwn(project, directory)
  const { branch } = await project.locate({ directory })
  const turn = await project.exec('echo more >>d0/0.txt', { branchId: branch.id })
  expect(turn.files).toMatchObject([{ path: 'd0/0.txt', change: 'modified' }])
  expect(await spareInodes(project)).toHaveLength(2)
})

test.for(['attributes', 'settings'])('a spare is not used once %s give other bytes', async (what, { project }) => {
  await cloneWithFiles(project, 500)
  await project.api.settings.set({ path: ['limits', 'spares'], value: 1 })
  await create(project)
  expect(await spareInodes(project)).toHaveLength(1)
  if (what === 'settings') await project.git('config', 'core.autocrlf', 'true')
  else await commitIn(project, project.directory, { 'd0/.gitattributes': '*.txt eol=crlf\n' }, 'line ends')
  const { directory } = await create(project)
  expect(await project.read(join(directory, 'd0/0.txt'))).toBe('0\r\n')
  await expectLikeGitsOwn(project, directory)
})

test.for(['untouched', 'edited', 'with a file deleted'])(
  'a spare of the same commit equals a fresh checkout, %s',
  async (state, { project }) => {
    await cloneWithFiles(project, 500)
    await project.api.settings.set({ path: ['limits', 'spares'], value: 1 })
    await create(project)
    const inodes = await spareInodes(project)
    const [name] = await readdir(join(project.home, 'spares'))
    const file = join(project.home, 'spares', name!, 'files/d1/1.txt')
    if (state === 'edited') await project.write(file, '9\n')
    if (state === 'with a file deleted') await rm(file)
    const { directory } = await create(project)
    expect(inodes).toContain((await stat(join(directory, 'd0/0.txt'))).ino)
    await expectLikeGitsOwn(project, directory)
  },
)

test('spares keep within their size', async ({ project }) => {
  await cloneWithFiles(project, 500)
  // One checkout holds 1,890 bytes.
  await project.api.settings.set({ path: ['limits', 'spareGigabytes'], value: 3000 / 1e9 })
  await create(project)
  expect(await spareInodes(project)).toHaveLength(1)
})
