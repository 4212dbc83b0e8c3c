import * as fs from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { snapshotWith } from '../../electron/snapshots/apply.ts'
import { resolvePlan } from '../../electron/merge/plan.ts'
import type { Transition } from '../../electron/snapshots/manifest.ts'
import { bytesOf, contentsOf, foldersOf, type Model, type ModelFile, reverted } from './model.ts'
import { type Dice, forRandomStories } from './random.ts'
import { test, watchers, type Workspace } from './workspace.ts'

const folderChoices = ['', '', 'a/', 'a/b/', 'c/', 'c/d/e/']
let counter = 0

function empty({ directory }: Workspace): void {
  for (const name of fs.readdirSync(directory)) fs.rmSync(join(directory, name), { recursive: true })
}

/** Makes one change, on the disk and in the model. */
function edit(dice: Dice, root: string, model: Model): Model {
  const [files, folders] = [new Map(model.files), new Set(model.folders)]
  const newPath = (): string => {
    const path = `${dice.pick(folderChoices)}f${++counter}`
    for (const folder of foldersOf(path).filter((each) => !folders.has(each))) {
      fs.mkdirSync(join(root, folder))
      fs.chmodSync(join(root, folder), 0o755)
      folders.add(folder)
    }
    return path
  }
  const put = (id: number, file: ModelFile): void => {
    const place = join(root, file.path)
    files.set(id, file)
    if (file.kind === 'link') {
      fs.rmSync(place, { force: true })
      return fs.symlinkSync(bytesOf(id, file), place)
    }
    fs.writeFileSync(place, bytesOf(id, file), 'latin1')
    fs.chmodSync(place, file.mode)
  }
  const action =
    files.size < 3 ? 'add' : dice.pick(['add', 'delete', 'prune', 'alter', 'alter', 'edit', 'edit', 'edit'])
  if (action === 'add') {
    const kind = dice.pick(['text', 'movable', 'binary', 'link'] as const)
    put(++counter, { kind, path: newPath(), mode: 0o644, first: 0, second: 0 })
    return { files, folders }
  }
  const [id, file] = dice.pick([...files])
  const isText = file.kind === 'text' || file.kind === 'movable'
  if (action === 'edit') put(id, { ...file, [isText ? dice.pick(['first', 'second']) : 'first']: ++counter })
  else if (action === 'alter' && file.kind === 'movable') {
    const path = newPath()
    fs.renameSync(join(root, file.path), join(root, path))
    files.set(id, { ...file, path })
  } else if (action === 'alter' && file.kind !== 'link') put(id, { ...file, mode: dice.pick([0o600, 0o644, 0o755]) })
  else {
    const doomed = (action === 'prune' && foldersOf(file.path).at(-1)) || file.path
    const isDoomed = (path: string): boolean => `${path}/`.startsWith(`${doomed}/`)
    fs.rmSync(join(root, doomed), { recursive: true })
    for (const [other, { path }] of files) if (isDoomed(path)) files.delete(other)
    for (const path of folders) if (isDoomed(path)) folders.delete(path)
  }
  return { files, folders }
}

const names = ['a', 'b', 'a/a', 'a/b', 'b/a', 'a/a/a', 'a/b/a']

/** A command that may well fail, on so few names that files, links and folders keep replacing each other. */
function havoc(dice: Dice): string {
  const [one, other] = [dice.pick(names), dice.pick(names)]
  return dice.pick([
    `mkdir -p ${one}`,
    `mkdir -p ${one}; echo ${dice.below(9)} >${one}/${dice.pick(['a', 'b'])}`,
    `echo ${dice.below(9)} >${one}`,
    `rm -rf ${one}`,
    `rm -rf ${one}; mkdir ${one}`,
    `mv ${one} ${other}`,
    `mv ${one} swap; mv ${other} ${one}; mv swap ${other}`,
    `cp -R ${one} ${other}`,
    `rm -rf ${one}; ln -s ${dice.pick(['a', 'b', 'nowhere'])} ${one}`,
    `chmod ${dice.pick(['700', '750', '755'])} ${one}`,
  ])
}

/** The same, with hard links, and with folders that come to be ignored, by their parent or by themselves. */
function havocWithLinksAndIgnores(dice: Dice): string {
  const [one, other] = [dice.pick(names), dice.pick(names)]
  if (dice.below(2) === 0) return havoc(dice)
  return dice.pick([
    `echo ${dice.below(9)} >>${one}; ln -f ${one} ${other}`,
    `echo ${dice.below(9)} >>${one}`,
    `sed -i 1d ${one}`,
    `echo ${one}/ >.gitignore`,
    `echo '*' >${one}/.gitignore`,
  ])
}

function havocScript(dice: Dice, command = havoc): string {
  return `set +e; exec 2>/dev/null; ${Array.from({ length: 4 }, () => command(dice)).join('; ')}; true`
}

test('however its conflicts are resolved, a revert writes exactly what its plan says', async ({ workspace }) => {
  const store = await workspace.store()
  const kinds = new Set<string>()
  await forRandomStories(8, async (dice) => {
    empty(workspace)
    const steps: Transition[] = []
    for (let move = 0; move < 10; move++) {
      steps.push(await workspace.step(havocScript(dice)))
      const now = await workspace.snapshot()
      const plan = await workspace.planRevert(steps.filter(() => dice.below(3) === 0))
      const choices = plan.conflicts.map(({ path }) => [path, dice.pick(['keep', 'take', 'markers'] as const)] as const)
      const resolved = await resolvePlan(plan, { resolutions: Object.fromEntries(choices) })
      expect((await workspace.apply(resolved)).skipped).toEqual([])
      expect(await workspace.snapshot()).toBe(await snapshotWith(store, now, resolved.changes))
      for (const { kind } of plan.conflicts) kinds.add(kind)
    }
  })
  expect([...kinds]).toEqual(expect.arrayContaining(['delete', 'type']))
})

describe.each(Object.entries(watchers))('with the watcher %s', (_, limits) => {
  test.beforeEach(({ workspace }) => workspace.watchWith(limits))

  test('random turns, hand edits, reverts and undos agree with an independent model', async ({ workspace }) => {
    const outcomes = { clean: 0, conflict: 0 }
    await forRandomStories(5, async (dice) => {
      empty(workspace)
      let model: Model = { files: new Map(), folders: new Set() }
      const log: { step: Transition; before: Model; after: Model }[] = []
      const change = (): void => {
        for (let count = dice.below(3); count >= 0; count--) model = edit(dice, workspace.directory, model)
      }
      for (let move = 0; move < 30; move++) {
        const before = model
        const action = log.length === 0 ? 'turn' : dice.pick(['turn', 'turn', 'hand edit', 'revert', 'revert', 'undo'])
        if (action === 'hand edit') change()
        else if (action === 'turn') log.push({ step: await workspace.step(change), before, after: model })
        else {
          const entry = dice.pick(log.slice(action === 'undo' ? -1 : -5))
          const expected = reverted(model, entry.before, entry.after)
          const plan = await workspace.planRevert(entry.step)
          expect(plan.conflicts.length > 0, JSON.stringify(plan.conflicts)).toBe(expected === null)
          outcomes[expected ? 'clean' : 'conflict']++
          if (!expected) continue
          model = expected
          log.push({ step: await workspace.step(() => workspace.apply(plan)), before, after: model })
        }
        expect(workspace.contents()).toEqual(contentsOf(model))
      }
    })
    expect(Math.min(outcomes.clean, outcomes.conflict)).toBeGreaterThan(2)
  })

  test('any run of commands can be taken back step by step', async ({ workspace }) => {
    await forRandomStories(3, async (dice) => {
      empty(workspace)
      const log = []
      for (let move = 0; move < 10; move++) {
        const script = havocScript(dice, havocWithLinksAndIgnores)
        log.push({ script, before: workspace.contents(), step: await workspace.step(script) })
      }
      for (const { script, before, step } of log.toReversed()) {
        await workspace.revert(step)
        expect(workspace.contents(), script).toEqual(before)
      }
    })
  })
})
