import { execFileSync } from 'node:child_process'
import { globSync, mkdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { pleachJson } from '../support/cli.ts'
import { testInOwnHost as test, type TestProject } from '../support/project.ts'

async function storeCheck(project: TestProject): Promise<string> {
  const { status, text } = (await project.api.host.doctor({})).find(({ name }) => name === 'store of project')!
  return `${status}: ${text}`
}

function inStore(project: TestProject, pattern: string): string[] {
  const files = globSync(join(project.home, 'stores/*', pattern))
  expect(files).not.toEqual([])
  return files
}

async function objectOf(project: TestProject, path: string): Promise<string> {
  const blob = await project.git('hash-object', path)
  return inStore(project, `objects/${blob.slice(0, 2)}/${blob.slice(2)}`)[0]!
}

function empty(file: string): void {
  rmSync(file)
  writeFileSync(file, '')
}

test('clean-up repairs a store from the workspace, and a loss costs only the turn that needs it', async ({
  project,
}) => {
  await project.write('kept.txt', 'kept\n')
  await project.write('gone.txt', 'gone\n')
  const edit = await project.exec('echo a >a.txt')
  const objects = [await objectOf(project, 'kept.txt'), await objectOf(project, 'gone.txt')]
  const removal = await project.exec('rm gone.txt')
  await project.restart()
  objects.forEach(empty)
  expect(await storeCheck(project)).toMatch(/^failed: .* is damaged .*pleach gc/)

  expect((await project.api.storage.clean()).notes).toEqual([expect.stringMatching(/project .*repaired.*lost: 1\./)])
  expect(await storeCheck(project)).toMatch(/^warning: .*repaired.*lost: 1\./)
  expect((await project.api.storage.clean()).notes).toEqual([])
  await expect(project.api.operations.revert({ id: removal.id })).rejects.toThrow(/backup \w+ is missing/)
  await project.api.operations.revert({ id: edit.id })
  expect(await project.exists('a.txt')).toBe(false)
})

test.for([
  ['emptied refs', 'refs/kept/*/*', ''],
  ['emptied packed refs', 'packed-refs', ''],
  ['garbled packed refs', 'packed-refs', 'garbage'],
  ['an emptied HEAD', 'HEAD', ''],
] as const)('clean-up of a store with %s loses no backup', async ([, pattern, content], { project }) => {
  await project.write('a.txt', 'one\n')
  const { id } = await project.exec('rm a.txt')
  if (pattern === 'packed-refs') await project.api.storage.clean()
  await project.stop()
  for (const file of inStore(project, pattern)) writeFileSync(file, content)
  await project.restart()
  await project.api.storage.clean()
  expect(await storeCheck(project)).toMatch(/^ok/)
  await project.api.operations.revert({ id })
  expect(await project.read('a.txt')).toBe('one\n')
})

test('a deleted store is named by doctor and by a revert, and new turns can be undone', async ({ project }) => {
  await project.write('a.txt', 'one\n')
  const old = await project.exec('echo two >a.txt')
  await project.stop()
  rmSync(join(project.home, 'stores'), { recursive: true })
  await project.restart()
  expect(await storeCheck(project)).toMatch(/^failed: .* was deleted or emptied/)
  await expect(project.api.operations.revert({ id: old.id })).rejects.toThrow(/is missing from .*stores.*deleted/)
  await project.api.operations.revert({ id: (await project.exec('rm a.txt')).id })
  expect(await project.read('a.txt')).toBe('two\n')
  await project.api.storage.clean()
  expect(await storeCheck(project)).toMatch(/^warning/)
})

test("a store beyond repair stops no other project's clean-up", async ({ project }) => {
  await project.exec('echo 1 >a.txt')
  const [config] = inStore(project, 'config')
  project.directory = join(project.beside, 'other')
  mkdirSync(project.directory)
  const { id } = await project.exec('echo 1 >a.txt')
  await project.exec('echo 2 >a.txt')
  writeFileSync(config!, '[')
  await project.api.settings.set({ path: ['limits', 'keepDays'], value: 1e-9 })
  await expect(project.api.storage.clean()).rejects.toThrow(/^Packing the backups of project failed: .*bad config/s)
  await expect(project.api.operations.revert({ id })).rejects.toMatchObject({ code: 'ExpiredError' })
})

test.for([0, 20_000])('a database that was cut to %d bytes is named, with the way out', async (size, { project }) => {
  await project.exec('echo a >a.txt')
  await project.stop()
  truncateSync(join(project.home, 'pleach.db'), size)
  expect(await pleachJson(project, 'doctor')).toEqual({
    exitCode: 1,
    value: { error: { code: 'HostError', message: expect.stringMatching(/pleach\.db is damaged.*put back a copy/) } },
  })
})

test('a path that is too long is left out and reported, and the rest of its turn is reverted', async ({ project }) => {
  onTestFinished(() => void execFileSync('rm', ['-rf', project.beside]))
  await project.write('.gitignore', 'ignored/\n')
  await project.write('a.txt', 'one\n')
  await project.repo()
  const dig = (top: string): string => `perl -e 'for ("${top}", ("n" x 250) x 20) { mkdir $_; chdir $_ }'`
  const turn = await project.exec(`echo two >a.txt; ${dig('deep')}; ${dig('ignored')}`)
  expect(turn.uncovered).toContainEqual({ path: expect.stringMatching(/^deep\/n/), reason: 'Its path is too long.' })
  await project.restart()
  expect(await project.api.operations.revert({ id: turn.id })).toMatchObject({ status: 'applied' })
  expect(await project.read('a.txt')).toBe('one\n')
  execFileSync('rm', ['-r', 'deep', 'ignored'], { cwd: project.directory })
})
