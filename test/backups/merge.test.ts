import { expect } from 'vitest'
import { planMerge } from '../../electron/merge/merge.ts'
import { type Plan, resolvePlan } from '../../electron/merge/plan.ts'
import { writeChanges } from '../../electron/snapshots/writer/write.ts'
import { test, type Workspace } from './workspace.ts'

/** Runs each branch's script on the base, then ours, which the folder is left holding. */
async function plan(
  workspace: Workspace,
  start: string,
  ours: string,
  branches: Record<string, string>,
): Promise<Plan> {
  const store = await workspace.store()
  const base = (await workspace.step(start)).after
  const versions = new Map([['base', { snapshot: base, parents: [] as string[] }]])
  for (const [id, script] of [...Object.entries(branches), ['ours', ours] as const]) {
    await writeChanges(store, workspace.directory, await store.diff(await workspace.snapshot(), base))
    versions.set(id, { snapshot: (await workspace.step(script)).after, parents: ['base'] })
  }
  return planMerge(store, {
    versions,
    ours: { id: 'ours', label: 'main' },
    theirs: Object.keys(branches).map((id) => ({ id, label: id })),
  })
}

const folder = 'folder 755'
const conflicts = {
  'added twice': ['true', 'echo o >a', 'echo t >a', ['content a'], { a: '644 t\n' }],
  binary: ["printf '\\0b' >a", "printf '\\0o' >a", "printf '\\0t' >a", ['binary a'], { a: '644 \0t' }],
  mode: ['echo b >a', 'chmod 600 a', 'chmod 640 a', ['mode a'], { a: '640 b\n' }],
  'two link targets': ['ln -s b a', 'ln -sf o a', 'ln -sf t a', ['content a'], { a: 'link t' }],
  'file against link': ['echo b >a', 'echo o >a', 'ln -sf t a', ['type a'], { a: 'link t' }],
  'changed here, deleted there': ['mkdir d; echo b >d/a', 'echo o >d/a', 'rm -r d', ['delete d/a'], {}],
  'made private here, deleted there': ['echo b >a', 'chmod 600 a', 'rm a', ['delete a'], {}],
  'renamed twice': ['echo b >a', 'mv a o', 'mv a t', ['rename o', 'rename t'], { t: '644 b\n' }],
  'renamed here, deleted there': ['echo b >a', 'mv a o', 'rm a', ['rename o'], {}],
  'file against folder': ['true', 'echo o >a', 'mkdir a; echo t >a/f', ['type a'], { a: folder, 'a/f': '644 t\n' }],
  'folder against file': ['mkdir a; echo b >a/f', 'echo o >a/g', 'rm -r a; echo t >a', ['type a'], { a: '644 t\n' }],
  'changed there, a folder here': ['echo b >a', 'rm a; mkdir a', 'echo t >a', ['type a'], { a: '644 t\n' }],
} as const

test.for(Object.entries(conflicts))(
  '%s: keep changes nothing, and take gives theirs',
  async ([, story], { workspace }) => {
    const [start, ours, theirs, expected, taken] = story
    const planned = await plan(workspace, start, ours, { red: theirs })
    const store = await workspace.store()
    expect(planned.conflicts.map(({ kind, path }) => `${kind} ${path}`)).toEqual(expected)
    expect(await resolvePlan(store, planned, { resolve: 'keep' })).toMatchObject({ changes: [], conflicts: [] })
    expect((await workspace.apply(await resolvePlan(store, planned, { resolve: 'take' }))).skipped).toEqual([])
    expect(workspace.contents()).toEqual(taken)
  },
)

test('edits, full modes, renames and empty folders of several branches combine', async ({ workspace }) => {
  const branches = {
    red: 'mv a b; mkdir -m 700 empty',
    blue: "printf 'one\n2\n3\n4\n5\n6\n7\n' >a; chmod 600 key; rm -r d",
  }
  const ours = "printf '1\n2\n3\n4\n5\n6\nseven\n' >a; echo new >key; echo mine >d/mine"
  await workspace.apply(await plan(workspace, 'seq 7 >a; echo k >key; mkdir d; echo x >d/x', ours, branches))
  expect(workspace.contents()).toEqual({
    b: '644 one\n2\n3\n4\n5\n6\nseven\n',
    d: folder,
    'd/mine': '644 mine\n',
    empty: 'folder 700',
    key: '600 new\n',
  })
})

test('three branches that change one line make one conflict that shows them all', async ({ workspace }) => {
  const first = (word: string): string => `(echo ${word}; seq 2 6) >a`
  const branches = { red: first('red'), blue: first('blue'), green: first('green'), grey: 'echo 7 >>a' }
  const planned = await plan(workspace, 'seq 6 >a', 'true', branches)
  expect(planned).toMatchObject({ changes: [], conflicts: [{ path: 'a', kind: 'content' }] })
  await workspace.apply(await resolvePlan(await workspace.store(), planned, { resolve: 'markers' }))
  expect(await workspace.read('a')).toMatch(
    /^<{7} now\nred\n={7}\nblue\ngreen\n>{7} blue, green.*\n2\n3\n4\n5\n6\n7\n$/,
  )
})

test('a conflict without a choice remains, and a wrong count of hunks is refused', async ({ workspace }) => {
  const planned = await plan(workspace, 'true', 'echo o | tee a constructor', { red: 'echo t | tee a constructor' })
  const store = await workspace.store()
  expect(await resolvePlan(store, planned, { resolutions: { a: { blob: null } } })).toMatchObject({
    changes: [{ path: 'a', after: { kind: 'absent' } }],
    conflicts: [{ path: 'constructor' }],
  })
  await expect(resolvePlan(store, planned, { resolutions: { a: { hunks: [] } } })).rejects.toThrow('1 conflicting')
})

test('a merge carries no ignored file, and lists what is too large', async ({ workspace }) => {
  workspace.settings.limits.fileMegabytes = 0.001
  const red = 'echo 2 >a.env; rm b.env; echo 2 >c.env; echo r >r; head -c 2000 /dev/zero >big'
  const planned = await plan(workspace, "echo '*.env' >.gitignore; echo 1 | tee a.env b.env", 'rm big', { red })
  expect(planned).toMatchObject({ changes: [{ path: 'r' }], conflicts: [], skipped: [{ path: 'big' }] })
})

test("the user's own git settings do not decide a merge", async ({ workspace }) => {
  await workspace.write('../home/.gitconfig', '[merge]\nconflictStyle = diff3\nrenames = false\n')
  await workspace.write('../home/.config/git/attributes', '* merge=union\n')
  const planned = await plan(workspace, 'seq 9 >a', '(echo o; seq 2 9) >b; rm a', { red: '(echo t; seq 2 9) >a' })
  await workspace.apply(await resolvePlan(await workspace.store(), planned, { resolve: 'markers' }))
  expect(await workspace.read('b')).toMatch(/^<{7} now\no\n={7}\nt\n>{7} red\n2\n/)
})
