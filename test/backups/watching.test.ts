import { mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, vi } from 'vitest'
import { systemWatchLimits } from '../../electron/snapshots/scanner-thread.ts'
import { Scan } from '../../electron/snapshots/scanner/scan.ts'
import { FolderWatches } from '../../electron/snapshots/scanner/watch/folder-watches.ts'
import { test, watchers } from './workspace.ts'

// A small workspace is walked on macOS and Windows.
const isWatching = watchers.on.folders > 0 && !watchers.on.treeFromFiles

test('PLEACH_WATCH=off selects walking', () => {
  vi.stubEnv('PLEACH_WATCH', 'off')
  expect(systemWatchLimits().folders).toBe(0)
  vi.unstubAllEnvs()
})

test('the verifying walk finds a write that no watch hears, and nothing else', async ({ workspace }) => {
  workspace.sh('echo 1 >hidden; echo 1 >heard')
  const tracker = await workspace.tracker()
  const step = await workspace.step('ln hidden ../outside; echo 2 >../outside')
  workspace.sh('echo mine >heard')
  const missed = await tracker.verify()
  // Where every snapshot walks, there is nothing to miss.
  expect(await workspace.changedBy(step)).toEqual(isWatching ? [] : ['hidden'])
  expect(missed && (await workspace.changedBy(missed))).toEqual(isWatching ? ['hidden'] : null)
  await workspace.revert(missed ? [step, missed] : step)
  expect([await workspace.read('hidden'), await workspace.read('heard')]).toEqual(['1\n', 'mine\n'])
  expect(await tracker.verify()).toBeNull()
})

test("the walk for others' writes finds one, and leaves a turn's own to that turn's walk", async ({ workspace }) => {
  workspace.sh('echo 1 >hidden')
  const [tracker, before, { signal }] = [await workspace.tracker(), await workspace.snapshot(), new AbortController()]
  workspace.sh('ln hidden ../outside; echo 2 >../outside; rm ../outside')
  await tracker.catchUp(signal)
  expect(await workspace.changedBy({ before, after: await tracker.snapshot() })).toEqual(['hidden'])

  await workspace.step('ln hidden ../outside; echo 3 >../outside; rm ../outside')
  tracker.expectVerification()
  await tracker.catchUp(signal)
  const missed = await tracker.verify()
  expect(missed && (await workspace.changedBy(missed))).toEqual(isWatching ? ['hidden'] : null)
})

test('a folder that was to go, and stays, is read again and watched again', async ({ workspace }) => {
  workspace.sh('mkdir -p d/inner; echo 1 >d/a; echo 1 >d/inner/b')
  const [tracker, before] = [await workspace.tracker(), await workspace.snapshot()]
  await tracker.unwatch(['d', 'd/inner', 'd/a', 'missing/x'])
  workspace.sh('rm d/a; echo 2 >d/inner/b')
  expect(await workspace.changedBy({ before, after: await tracker.snapshot() })).toEqual(['d/a', 'd/inner/b'])
  expect(await workspace.changedBy(await workspace.step('echo 3 >d/inner/c'))).toEqual(['d/inner/c'])
  expect(await tracker.verify()).toBeNull()
})

test.runIf(process.platform === 'linux')(
  'a change that comes while a burst is still being read counts as a further loss',
  async ({ workspace }) => {
    const watches = new FolderWatches(join(workspace.root, 'cookies'), watchers.overflowing)
    const watch = watches.add(workspace.directory, () => {})
    workspace.sh('touch a b c')
    // The loss ends this wait in the middle of the burst, and a walk may then be over before the burst is.
    await watches.settle()
    const atWalk = watches.losses
    writeFileSync(join(workspace.directory, 'late'), '')
    await watches.settle()
    watches.remove(watch)
    expect(watches.losses).toBeGreaterThan(atWalk)
  },
)

test.skipIf(process.platform !== 'linux')(
  "a change that the kernel's full queue dropped is still seen",
  async ({ workspace }) => {
    workspace.sh('mkdir noise quiet; touch noise/0 noise/1; echo 1 >quiet/a')
    const store = await workspace.store()
    // On this thread, nothing reads the queue while the loop below fills it.
    const watches = new FolderWatches(join(workspace.root, 'cookies'), watchers.on)
    const request = { root: workspace.directory, store: store.directory, home: '..', limits: workspace.settings.limits }
    const scan = new Scan(request, watches)
    const snapshot = async (): Promise<string> => {
      const scanned = await scan.snapshot(request, { include: [] })
      await store.writeObjects(scanned.objects)
      return scanned.snapshot
    }
    const before = await snapshot()
    for (let event = 0; event < watchers.on.burst * 4 + 100; event++) {
      utimesSync(join(workspace.directory, 'noise', String(event % 2)), event, event)
    }
    writeFileSync(join(workspace.directory, 'quiet', 'a'), '2\n')
    const after = await snapshot()
    scan.close()
    expect(await workspace.changedBy({ before, after })).toEqual(['quiet/a'])
  },
)

test('a renamed workspace is followed, and a replaced one is read again', async ({ workspace }) => {
  workspace.sh('mkdir d; echo 1 >d/a')
  const before = await workspace.snapshot()
  const moved = join(workspace.root, 'moved')
  renameSync(workspace.directory, moved)
  await workspace.snapshots.moved(workspace.directory, moved)
  const tracker = await workspace.tracker(moved)
  await workspace.write('../moved/d/a', '2\n')
  expect(await workspace.changedBy({ before, after: await tracker.snapshot() })).toEqual(['d/a'])
  rmSync(moved, { recursive: true })
  mkdirSync(moved)
  await tracker.snapshot()
  await workspace.write('../moved/b', '3\n')
  expect(await tracker.store.listPaths(await tracker.snapshot())).toEqual(['b'])
})
