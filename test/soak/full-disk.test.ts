import { mkdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { readFiles, test, type KillableProject } from '../crashes/killable.ts'

const megabyte = 1024 * 1024

/** Starts a host that alone sees a 16 MB disk at `folder` (Linux only). Answers with this process's way to that disk. */
async function startOnSmallDisk(project: KillableProject, folder: string): Promise<string> {
  await mkdir(folder, { recursive: true })
  const asRoot = process.getuid?.() === 0 ? [] : ['--map-root-user']
  const mount = 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"'
  await project.start({ through: ['unshare', ...asRoot, '--mount', 'sh', '-c', mount, folder] })
  return join(`/proc/${project.pid}/root`, folder)
}

/** Fills a disk, and answers with the way to free it again. */
async function fill(disk: string): Promise<() => Promise<void>> {
  const filler = join(disk, '.cache')
  await mkdir(filler)
  await expect(writeFile(join(filler, 'zeros'), Buffer.alloc(17 * megabyte))).rejects.toMatchObject({ code: 'ENOSPC' })
  return () => rm(filler, { recursive: true })
}

test("a revert onto the project's full disk fails whole and names the path", async ({ project }) => {
  const disk = await startOnSmallDisk(project, project.directory)
  await writeFile(join(disk, '.gitignore'), '.cache/\n')
  await writeFile(join(disk, 'a.txt'), 'a\n')
  await writeFile(join(disk, 'large.txt'), 'x'.repeat(megabyte))
  const start = await readFiles(disk)
  const { id } = await project.exec('echo turn | tee a.txt large.txt added.txt')
  const changed = await readFiles(disk)

  const free = await fill(disk)
  await expect(project.api.operations.revert({ id })).rejects.toMatchObject({
    code: 'WriteFailedError',
    message: expect.stringMatching(/(a|large)\.txt/),
  })
  await free()
  expect(await readFiles(disk)).toEqual(changed)

  await project.api.operations.revert({ id })
  expect(await readFiles(disk)).toEqual(start)
})

test("while the data's disk is full nothing changes without a backup, and afterwards all works", async ({
  project,
}) => {
  const disk = await startOnSmallDisk(project, project.home)
  await project.write('a.txt', 'a\n')
  const { id } = await project.exec('echo turn > a.txt')
  const free = await fill(disk)
  await project.write('typed.txt', 'not backed up yet\n')

  await expect(project.api.operations.revert({ id })).rejects.toThrow(/space|full/i)
  const refused = await project.exec('rm typed.txt').catch(() => ({ status: 'failed' }))
  expect(refused.status).toBe('failed')
  expect(await project.read('a.txt')).toBe('turn\n')

  await free()
  await project.api.operations.revert({ id })
  expect(await project.read('a.txt')).toBe('a\n')
  expect(await project.read('typed.txt')).toBe('not backed up yet\n')
})
