import { randomBytes } from 'node:crypto'
import { globSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { deflateSync } from 'node:zlib'
import { expect } from 'vitest'
import { test, type Workspace } from './workspace.ts'

/** In place, as a failing disk would. */
function change(file: string, edit: (bytes: Buffer) => Uint8Array | string): void {
  const bytes = readFileSync(file)
  rmSync(file)
  writeFileSync(file, edit(bytes))
}

const harms = {
  deleted: (file: string) => rmSync(file),
  emptied: (file: string) => change(file, () => ''),
  'cut short': (file: string) => change(file, (bytes) => bytes.subarray(0, bytes.length / 2)),
  overwritten: (file: string) => change(file, (bytes) => bytes.fill(0xff, bytes.length >> 1, (bytes.length >> 1) + 8)),
}
type Harm = keyof typeof harms

/** A few files are stored loose, and many in a pack. */
const layouts = {
  'loose objects are': { files: 3, pattern: 'objects/??/*' },
  'pack is': { files: 50, pattern: 'objects/pack/*.pack' },
  'index is': { files: 50, pattern: 'objects/pack/*.idx' },
}
type Layout = keyof typeof layouts

const damages = (Object.keys(layouts) as Layout[]).flatMap((layout) =>
  (Object.keys(harms) as Harm[]).map((harm) => [layout, harm] as const),
)

function fill(workspace: Workspace, files: number): void {
  for (let file = 0; file < files; file++) writeFileSync(join(workspace.directory, `f${file}`), randomBytes(2000))
}

async function harmStore(workspace: Workspace, pattern: string, harm: (file: string) => void): Promise<void> {
  const files = globSync(join((await workspace.store()).directory, pattern))
  expect(files).not.toEqual([])
  for (const file of files) harm(file)
}

async function expectRevertible(workspace: Workspace): Promise<void> {
  const before = workspace.contents()
  await workspace.revert(await workspace.step('rm f*'))
  expect(workspace.contents()).toEqual(before)
}

test.for(damages)('a new backup is whole although the old %s %s', async ([layout, harm], { workspace }) => {
  fill(workspace, layouts[layout].files)
  await workspace.snapshot()
  await harmStore(workspace, layouts[layout].pattern, harms[harm])
  // An open store notices only a change of size.
  if (harm === 'overwritten') await workspace.restart()
  await expectRevertible(workspace)
})

test('a new backup is whole although the open store was deleted', async ({ workspace }) => {
  fill(workspace, 3)
  await workspace.snapshot()
  rmSync((await workspace.store()).directory, { recursive: true })
  await expectRevertible(workspace)
})

test('bytes that are not the backed-up ones are never written', async ({ workspace }) => {
  workspace.sh('echo right >a')
  const blob = await workspace.git('hash-object', 'a')
  const plan = await workspace.planRevert(await workspace.step('echo turn >a'))
  const object = `objects/${blob.slice(0, 2)}/${blob.slice(2)}`
  await harmStore(workspace, object, (file) => change(file, () => deflateSync('blob 6\0wrong\n')))
  await expect(workspace.apply(plan)).rejects.toThrow(new RegExp(`${blob}.* is damaged`))
  expect(await workspace.read('a')).toBe('turn\n')
})

test.for([
  ['pack is', 'overwritten', [1, 2]],
  ['pack is', 'cut short', [25, 28]],
  ['index is', 'deleted', [0, 0]],
  ['index is', 'emptied', [0, 0]],
  ['index is', 'overwritten', [0, 0]],
] as const)('a repair keeps what is readable when the %s %s', async ([layout, harm, [least, most]], { workspace }) => {
  fill(workspace, 50)
  const before = await workspace.snapshot()
  const store = await workspace.store()
  await store.keep('turn/step', [before])
  await store.collectGarbage()
  await harmStore(workspace, layouts[layout].pattern, harms[harm])
  expect((await store.examine([before])).damage).toEqual(expect.any(String))

  const lost = await store.repair([before], async () => {})
  expect(lost).toBeGreaterThanOrEqual(least)
  expect(lost).toBeLessThanOrEqual(most)
  await store.collectGarbage([before])
  expect(await store.examine([before])).toEqual({ damage: null, missing: expect.objectContaining({ length: lost }) })
})

test("a repair leaves the user's damaged pack as it is, and does not link it again", async ({ workspace }) => {
  fill(workspace, 50)
  await workspace.repo()
  await workspace.git('gc', '-q')
  const snapshot = await workspace.snapshot()
  const [pack] = globSync(join(workspace.directory, '.git/objects/pack/*.pack'))
  workspace.sh(`chmod u+w ${pack}; printf damage | dd of=${pack} bs=1 seek=50000 conv=notrunc status=none`)
  const damaged = readFileSync(pack!)
  expect(await (await workspace.store()).repair([snapshot], () => workspace.snapshot())).toBe(0)
  await workspace.restart()
  await expectRevertible(workspace)
  expect(await (await workspace.store()).examine([snapshot])).toEqual({ damage: null, missing: [] })
  expect(readFileSync(pack!).equals(damaged)).toBe(true)
})

const withTrackedBuild = 'mkdir build; echo build/ >.gitignore; echo 1 >build/tracked; git init -q; git add -f build'

test('a damaged index is reported, and committed files in ignored folders are still backed up', async ({
  workspace,
}) => {
  workspace.sh(withTrackedBuild)
  await workspace.repo()
  workspace.sh('echo garbage >.git/index')
  await workspace.snapshot()
  await workspace.uncovered()
  const step = await workspace.step('rm build/tracked')
  expect((await workspace.tracker()).takeUncovered()).toEqual([
    { path: '.git', reason: expect.stringMatching(/^Git cannot read it.*index/) },
  ])
  await workspace.revert(step)
  expect(await workspace.read('build/tracked')).toBe('1\n')
})

test('a repository that git cannot open is reported until it is mended', async ({ workspace }) => {
  workspace.sh(`${withTrackedBuild}; cp .git/config ../config; echo '[' >.git/config`)
  await workspace.snapshot()
  expect((await workspace.tracker()).takeUncovered()).toEqual([
    { path: '.git', reason: expect.stringContaining('bad config line 1') },
  ])
  workspace.sh('cp ../config .git/config')
  expect(await workspace.changedBy(await workspace.step('rm build/tracked'))).toEqual(['build/tracked'])
  expect(await workspace.uncovered()).not.toContain('.git')
})
