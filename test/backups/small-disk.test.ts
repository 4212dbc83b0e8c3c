import { spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, statfsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, onTestFinished } from 'vitest'
import { type KillableProject, test } from '../crashes/killable.ts'

const isRoot = process.getuid?.() === 0
const ownMounts = [...(isRoot ? [] : ['--map-root-user']), '--mount']

/** Mounts a small disk that only the hosts started `through` it see at `folder`. This process finds it at `path`. */
async function smallDisk(folder: string, options: string): Promise<{ path: string; through: string[] }> {
  mkdirSync(folder, { recursive: true })
  const mount = `mount -t tmpfs -o ${options} tmpfs "$0" && echo mounted && exec cat`
  const holder = execa('unshare', [...ownMounts, 'sh', '-c', mount, folder])
  onTestFinished(async () => {
    holder.stdin.end()
    await holder
  })
  await Promise.race([once(holder.stdout, 'data'), holder])
  const through = [
    'nsenter',
    `--target=${holder.pid}`,
    '--mount',
    ...(isRoot ? [] : ['--user', '--preserve-credentials']),
  ]
  return { path: join(`/proc/${holder.pid}/root`, folder), through }
}

async function startInSmallProject(project: KillableProject): Promise<string> {
  const { path, through } = await smallDisk(project.directory, 'size=1m')
  await project.start({ through })
  return path
}

function fillUp(disk: string): void {
  expect(() => writeFileSync(join(disk, 'filler'), Buffer.alloc(32 << 20))).toThrow('ENOSPC')
}

describe.runIf(spawnSync('unshare', [...ownMounts, 'true']).status === 0)('on a small disk', () => {
  test.for([
    ['a new file', 'rm gone; echo turn >edited; cat /dev/zero >filler'],
    ['a file that it made longer', 'rm gone; echo turn >edited; cat /dev/zero >>log'],
  ])('a turn that filled it with %s is reverted', async ([, line], { project }) => {
    const disk = await startInSmallProject(project)
    const files = { edited: randomBytes(100_000), gone: randomBytes(100_000), log: randomBytes(100_000) }
    for (const [name, bytes] of Object.entries(files)) writeFileSync(join(disk, name), bytes)
    const { id } = await project.exec(line!)
    expect(statfsSync(disk).bavail).toBe(0)
    await project.api.operations.revert({ id })
    expect(readdirSync(disk).sort()).toEqual(Object.keys(files))
    for (const [name, bytes] of Object.entries(files)) expect(readFileSync(join(disk, name)).equals(bytes)).toBe(true)
  })

  test('a revert that cannot fit puts back what it deleted and shortened to make room', async ({ project }) => {
    const disk = await startInSmallProject(project)
    writeFileSync(join(disk, 'large'), randomBytes(500_000))
    writeFileSync(join(disk, 'log'), 'one\n')
    const { id } = await project.exec('rm large; echo added >added; echo two >>log')
    fillUp(disk)
    await expect(project.api.operations.revert({ id })).rejects.toThrow(/large: ENOSPC.*Nothing was changed/)
    expect(readdirSync(disk).sort()).toEqual(['added', 'filler', 'log'])
    expect(['added', 'log'].map((name) => readFileSync(join(disk, name), 'utf8'))).toEqual(['added\n', 'one\ntwo\n'])
  })

  test.for(['loose', 'packed'])('with no byte free, a host starts and frees %s backups', async (kind, { project }) => {
    const { path, through } = await smallDisk(project.home, 'size=20m')
    await project.start({ through })
    const turns = []
    for (let turn = 0; turn < 5; turn++) turns.push(await project.exec('head -c 700000 /dev/urandom >r.bin'))
    if (kind === 'packed') await project.api.storage.clean()
    await project.api.settings.set({ path: ['limits', 'storeGigabytes'], value: 0.0016 })
    await project.end('SIGTERM')
    fillUp(path)
    await project.start({ through })
    const check = (await project.api.host.doctor({})).find(({ name }) => name === 'data folder')
    expect(check).toMatchObject({ status: 'warning', text: expect.stringContaining('pleach gc') })

    const { freedBytes, notes } = await project.api.storage.clean()
    expect(notes).toEqual([])
    expect(freedBytes).toBeGreaterThan(2_000_000)
    expect(await project.api.operations.revert({ id: turns.at(-1)!.id })).toMatchObject({ status: 'applied' })
  })

  test('a data folder that is read-only is named, with the way out', async ({ project }) => {
    const { through } = await smallDisk(project.home, 'ro')
    await expect(project.start({ through })).rejects.toThrow(/Cannot keep Pleach's data in .*read-only.*PLEACH_HOME/)
  })
})
