import { randomBytes } from 'node:crypto'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { holdStandIn } from '../../electron/sandbox/home/stand-in.ts'
import { isRunning } from '../support/processes.ts'
import { adoptEnvironment, testInOwnHost as test, type TestProject } from '../support/project.ts'
import { gateIn, interceptGit, local } from './worktree-steps.ts'

async function backupBytes(project: TestProject): Promise<number | undefined> {
  return (await project.api.storage.usage()).projects[0]?.bytes
}

test("the backups of a project's last session are still counted once it is deleted, and clean-up frees them", async ({
  project,
}) => {
  await project.write('big.bin', randomBytes(300_000))
  const { sessionId } = await project.exec('rm big.bin')
  await project.api.sessions.delete({ sessionId })
  await project.restart()
  expect(await backupBytes(project)).toBeGreaterThan(300_000)
  expect((await project.api.storage.clean()).freedBytes).toBeGreaterThan(300_000)
  expect(await backupBytes(project)).toBeLessThan(10_000)
})

test("the sandboxes' caches are counted, and clean-up empties those that no sandbox holds", async ({ project }) => {
  const homes = join(project.home, 'sandbox-homes')
  await project.write(join(homes, 'used/.npm/a'), randomBytes(1000))
  await project.write(join(homes, 'idle/.npm/a'), randomBytes(200))
  const release = holdStandIn(join(homes, 'used'))
  expect((await project.api.storage.usage()).sandboxBytes).toBe(1200)
  expect((await project.api.storage.clean()).freedBytes).toBe(200)
  expect(await readdir(homes)).toEqual(['used'])
  release()
  await project.api.storage.clean()
  expect((await project.api.storage.usage()).sandboxBytes).toBe(0)
})

test('backups that a killed clean-up only marked as expired are freed by the next', async ({ project }) => {
  await project.write('big.bin', randomBytes(300_000))
  await project.exec('true')
  await project.write('big.bin', randomBytes(300_000))
  const { id } = await project.exec('rm big.bin')
  await project.exec('true')
  project.context.db.commits.update(id, { expired: true })
  await project.restart()
  expect((await project.api.storage.clean()).freedBytes).toBeGreaterThan(250_000)
})

test('clean-up reports its steps, and a cancel ends its packing and keeps every backup', async ({ project }) => {
  await project.write('a.txt', 'one\n')
  const turn = await project.exec('echo two >a.txt')
  const packs = join(project.context.home.store((await local(project)).projectId), 'objects/pack')
  const gate = gateIn(project, 'gate')
  // Git leaves such a file when it is ended as it writes.
  await interceptGit(project, { 'pack-objects': `touch '${packs}/tmp_pack_x'; ${gate.command}` })
  adoptEnvironment(project)
  const steps: unknown[] = []
  project.context.events.subscribe((event) => event.type === 'storage.progress' && steps.push(event.properties))

  const stop = new AbortController()
  const cleaning = project.api.storage.clean({}, { signal: stop.signal })
  await expect.poll(gate.pid).toBeGreaterThan(0)
  stop.abort()
  await expect(cleaning).rejects.toMatchObject({ code: 'CancelledError' })
  expect(steps).toEqual([
    { text: 'Emptying old trash', done: 0, total: 2 },
    { text: 'Packing the backups of project', done: 1, total: 2 },
  ])
  expect(isRunning(await gate.pid())).toBe(false)
  expect(await readdir(packs)).not.toContain('tmp_pack_x')
  await project.api.operations.revert({ id: turn.id })
  expect(await project.read('a.txt')).toBe('one\n')
})

test('reverting a turn of many files shows how far it is', async ({ project }) => {
  const { id } = await project.exec('mkdir d; cd d; seq 1500 | split -l 1 -a 3')
  const shown: (string | undefined)[] = []
  project.context.events.subscribe(
    (event) => event.type === 'workspace.progress' && shown.push(event.properties.progress?.text),
  )
  await project.api.operations.revert({ id })
  expect(shown[0]).toBe('Writing files: 0 of 1,501')
  expect(shown.slice(-2)).toEqual(['Writing files: 1,501 of 1,501', undefined])
  expect(await project.exists('d')).toBe(false)
})
