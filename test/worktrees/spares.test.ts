import { readdirSync, readFileSync, statSync } from 'node:fs'
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { testInOwnHost as test, type TestProject } from '../support/project.ts'
import { cloneWithFiles, commitIn, create } from './worktree-steps.ts'

/** Once stocking has ended: the inode of one file in each spare. */
async function spareInodes(project: TestProject): Promise<number[]> {
  const { db, workspaces, spares } = project.context
  // A creation asks for spares as its last step.
  for (const { id } of db.workspaces.list()) await workspaces.get(id).services.ended('setup')
  await spares.stocked()
  const shelf = join(project.home, 'spares')
  return Promise.all((await readdir(shelf)).map(async (name) => (await stat(join(shelf, name, 'files/d0/0.txt'))).ino))
}

/** Every file's mode and bytes, as git's own checkout of HEAD has them. */
async function expectLikeGitsOwn(project: TestProject, directory: string): Promise<void> {
  const plain = await mkdtemp(join(project.beside, 'plain-'))
  await project.git('checkout-index', '--all', `--prefix=${plain}/`)
  expect(filesIn(directory)).toEqual(filesIn(plain))
  expect(await project.git('-C', directory, 'status', '--short', '--ignored')).toBe('')
}

function filesIn(directory: string): string[] {
  const paths = readdirSync(directory, { recursive: true, encoding: 'utf8' }).filter((path) => path !== '.git')
  return paths.toSorted().map((path) => {
    const stats = statSync(join(directory, path))
    return `${path} ${stats.mode} ${stats.isFile() ? readFileSync(join(directory, path), 'latin1') : ''}`
  })
}

test('a spare that git never lists becomes a worktree like any other, at a later commit too', async ({ project }) => {
  await cloneWithFiles(project, 560)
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

test('a project that makes several worktrees at once gets as many spares, up to the limit', async ({ project }) => {
  await cloneWithFiles(project, 500)
  await project.api.settings.set({ path: ['limits', 'spares'], value: 4 })
  await Promise.all([create(project), create(project), create(project)])
  expect(await spareInodes(project)).toHaveLength(3)
  await Promise.all([create(project), create(project)])
  expect(await spareInodes(project)).toHaveLength(4)
})

test('a spare is not used once settings or attributes give other bytes', async ({ project }) => {
  await cloneWithFiles(project, 500)
  await project.api.settings.set({ path: ['limits', 'spares'], value: 1 })
  await create(project)
  const changes = {
    '0\r\n': () => project.git('config', 'core.autocrlf', 'true'),
    '0\n': () => commitIn(project, project.directory, { 'd0/.gitattributes': '*.txt eol=lf\n' }, 'line ends'),
  }
  for (const [bytes, change] of Object.entries(changes)) {
    expect(await spareInodes(project)).toHaveLength(1)
    await change()
    const { directory } = await create(project)
    expect(await project.read(join(directory, 'd0/0.txt'))).toBe(bytes)
    await expectLikeGitsOwn(project, directory)
  }
})

test('spares keep within their size, and equal a fresh checkout even if they were meddled with', async ({
  project,
}) => {
  await cloneWithFiles(project, 500)
  // One checkout holds 1,890 bytes.
  await project.api.settings.set({ path: ['limits', 'spareGigabytes'], value: 3000 / 1e9 })
  await create(project)
  for (const meddle of [async () => {}, (file: string) => project.write(file, '9\n'), (file: string) => rm(file)]) {
    const inodes = await spareInodes(project)
    const [name] = await readdir(join(project.home, 'spares'))
    await meddle(join(project.home, 'spares', name!, 'files/d1/1.txt'))
    const { directory } = await create(project)
    expect(inodes).toEqual([(await stat(join(directory, 'd0/0.txt'))).ino])
    await expectLikeGitsOwn(project, directory)
  }
})
