import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import type { Plan } from '../../electron/merge/plan.ts'
import { draftName } from '../../electron/snapshots/paths.ts'
import { writeChanges } from '../../electron/snapshots/writer/write.ts'
import { test, type Workspace } from './workspace.ts'

/** Root may write anywhere, so under root the writer runs as an ordinary user who owns the scratch folder. */
async function applyWithoutPrivileges(workspace: Workspace, plan: Plan): Promise<unknown> {
  if (process.geteuid?.() !== 0) return workspace.apply(plan)
  const store = await workspace.store()
  // The store's reader starts here, since git does not work with two user ids.
  await store.readBlob(await store.writeBlob(Buffer.of()))
  workspace.sh('chown -R 65534:0 ..')
  process.seteuid?.(65534)
  return workspace.apply(plan).finally(() => process.seteuid?.(0))
}

test('a file that is saved after the plan was made is left and reported', async ({ workspace }) => {
  workspace.sh('echo 1 >a; echo 1 >b')
  const plan = await workspace.planRevert(await workspace.step('echo 2 >a; echo 2 >b; mkdir d; echo 2 >d/new'))
  workspace.sh('echo mine >a; echo mine >d/mine')
  const { written, skipped } = await workspace.apply(plan)
  expect(written.map(({ path }) => path)).toEqual(['b', 'd/new'])
  expect(skipped.map(({ path }) => path)).toEqual(['a', 'd'])
  expect(workspace.sh('cat a b d/*')).toBe('mine\n1\nmine\n')
})

test('nothing is written or deleted through a folder that has become a link', async ({ workspace }) => {
  workspace.sh('mkdir d; echo 1 >d/deleted')
  const plan = await workspace.planRevert(await workspace.step('rm d/deleted; echo 2 >d/added'))
  workspace.sh('mv d ../outside; ln -s ../outside d')
  await workspace.apply(plan)
  expect(readdirSync(join(workspace.root, 'outside'))).toEqual(['added'])
})

test('a second run finishes a write that was interrupted', async ({ workspace }) => {
  workspace.sh('echo 1 >a; echo 1 >b; mkdir -m 750 d e; echo 1 >d/f; echo 1 >e/f')
  const before = workspace.contents()
  const plan = await workspace.planRevert(await workspace.step('echo 2 >a; echo 2 >b; rm -r d e; touch d e'))
  workspace.sh(`echo 1 >a; rm d e; mkdir -m 700 e; echo half >${draftName('b')}; echo half >${draftName('e/f')}`)
  for (let run = 0; run < 2; run++) {
    expect(await workspace.apply(plan)).toEqual({ written: plan.changes, skipped: [] })
    expect(workspace.contents()).toEqual(before)
  }
})

test('a second run fills a file that was emptied to make room, and no other empty file', async ({ workspace }) => {
  workspace.sh('echo 1 >ours; echo 1 >theirs')
  const plan = await workspace.planRevert(await workspace.step('echo 2 >ours; echo 2 >theirs'))
  workspace.sh(`: >ours; : >theirs; : >${draftName('ours')}`)
  expect((await workspace.apply(plan)).skipped.map(({ path }) => path)).toEqual(['theirs'])
  expect(workspace.contents()).toEqual({ ours: '644 1\n', theirs: '644 ' })
})

test('a write of many files reports how far it is, from none to all', async ({ workspace }) => {
  workspace.sh('mkdir d; cd d; seq 1500 | split -l 1 -a 3')
  const before = workspace.contents()
  const { changes } = await workspace.planRevert(await workspace.step('rm -r d'))
  const reports: [number, number][] = []
  const onProgress = (done: number, total: number): void => void reports.push([done, total])
  await writeChanges(await workspace.store(), workspace.directory, changes, { onProgress })
  expect([reports[0], reports.at(-1)]).toEqual([
    [0, 1501],
    [1501, 1501],
  ])
  expect(reports).toEqual(reports.toSorted(([one], [other]) => one - other))
  expect(workspace.contents()).toEqual(before)
})

test('a write that fails takes the others back and names its path', async ({ workspace }) => {
  workspace.sh('echo 1 >a; echo 1 >gone')
  const { changes } = await workspace.planRevert(await workspace.step('echo 2 >a; rm gone; echo 2 >new'))
  const before = workspace.contents()
  // No file system takes this name, and it is met only once the others are in place.
  const path = `z/${'n'.repeat(300)}`
  const absent = { kind: 'absent' } as const
  const failing = [
    { path: 'z', before: absent, after: { kind: 'folder', mode: 0o755 } as const },
    { path, before: absent, after: changes[0]?.after ?? absent },
  ]
  await expect(
    writeChanges(await workspace.store(), workspace.directory, [...changes, ...failing]),
  ).rejects.toMatchObject({
    code: 'WriteFailedError',
    message: expect.stringMatching(new RegExp(`${path}.*Nothing was changed`)),
  })
  expect(workspace.contents()).toEqual(before)
})

test('a backup that is missing fails the write before any file is touched', async ({ workspace }) => {
  const { changes } = await workspace.planRevert(await workspace.step('echo 2 >new'))
  const lost = { path: 'lost', before: { kind: 'absent' }, after: { kind: 'link', blob: '1'.repeat(40) } } as const
  await expect(writeChanges(await workspace.store(), workspace.directory, [...changes, lost])).rejects.toThrow('lost')
  expect(readdirSync(workspace.directory)).toEqual(['new'])
})

test('an unwritable folder fails the write whole', async ({ workspace }) => {
  workspace.sh('mkdir z; echo 1 >a; echo 1 >b')
  const plan = await workspace.planRevert(await workspace.step('echo 2 >a; rm b; echo 2 >z/new'))
  workspace.sh('chmod 555 z')
  const before = workspace.contents()
  await expect(applyWithoutPrivileges(workspace, plan)).rejects.toThrow(/z\/new: EACCES.*Nothing was changed/)
  expect(workspace.contents()).toEqual(before)
  workspace.sh('chmod u+w z')
})

test('read-only folders are taken back and brought back', async ({ workspace }) => {
  const step = await workspace.step('mkdir -p d/e; echo 1 >d/e/f; chmod 444 d/e/f; chmod 555 d/e d')
  const after = workspace.contents()
  const undo = await workspace.step(async () => applyWithoutPrivileges(workspace, await workspace.planRevert(step)))
  expect(workspace.contents()).toEqual({})
  await applyWithoutPrivileges(workspace, await workspace.planRevert(undo))
  expect(workspace.contents()).toEqual(after)
  workspace.sh('chmod -R u+w d')
})

test('a file that is held for a moment is waited for', async ({ workspace }) => {
  workspace.sh('mkdir held')
  const plan = await workspace.planRevert(await workspace.step('echo new >held/new'))
  workspace.sh('chmod 555 held; (sleep 0.5; chmod 755 held) >/dev/null 2>&1 &')
  await applyWithoutPrivileges(workspace, plan)
  expect(workspace.sh('ls -A held')).toBe('')
})
