import { expect } from 'vitest'
import { snapshotWith } from '../../electron/snapshots/apply.ts'
import { planMerge } from '../../electron/merge/merge.ts'
import { type Plan, resolvePlan } from '../../electron/merge/plan.ts'
import { blobOf } from '../../electron/snapshots/manifest.ts'
import type { Resolution } from '../../shared/files.ts'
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
  'renamed twice': ['echo b >a', 'mv a o', 'mv a t', ['rename o'], { t: '644 b\n' }],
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
    expect(planned.conflicts.map(({ kind, path }) => `${kind} ${path}`)).toEqual(expected)
    expect(await resolvePlan(planned, { resolve: 'keep' })).toMatchObject({ changes: [], conflicts: [] })
    expect((await workspace.apply(await resolvePlan(planned, { resolve: 'take' }))).skipped).toEqual([])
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
  await workspace.apply(await resolvePlan(planned, { resolve: 'markers' }))
  expect(await workspace.read('a')).toMatch(
    /^<{7} main\n1\n\|{7} red\nred\n\|{7} blue\nblue\n={7}\ngreen\n>{7} green\n2\n3\n4\n5\n6\n7\n$/,
  )
})

test('a conflict without a choice remains, and a wrong count of hunks is refused', async ({ workspace }) => {
  const planned = await plan(workspace, 'true', 'echo o | tee a constructor', { red: 'echo t | tee a constructor' })
  expect(await resolvePlan(planned, { resolutions: { a: { blob: null } } })).toMatchObject({
    changes: [{ path: 'a', after: { kind: 'absent' } }],
    conflicts: [{ path: 'constructor' }],
  })
  await expect(resolvePlan(planned, { resolutions: { a: { hunks: [] } } })).rejects.toThrow('1 conflicting')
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
  await workspace.apply(await resolvePlan(planned, { resolve: 'markers' }))
  expect(await workspace.read('b')).toMatch(/^<{7} main\no\n={7}\nt\n>{7} red\n2\n/)
})

/** The files that a resolution of the plan's one conflict would leave, with `/` for each line's end. */
async function resolved(workspace: Workspace, planned: Plan, resolution: Resolution): Promise<Record<string, string>> {
  const store = await workspace.store()
  const resolutions = { [planned.conflicts[0]!.path]: resolution }
  const { changes, conflicts: open } = await resolvePlan(planned, { resolutions })
  expect(open).toEqual([])
  const result = await snapshotWith(store, await workspace.snapshot(), changes)
  const files: Record<string, string> = {}
  for (const path of await store.listPaths(result)) {
    const { blob } = (await store.stateAt(result, path)) as { blob: string }
    files[path] = (await store.readBlob(blob)).toString('latin1').replaceAll('\n', '/')
  }
  return files
}

const edit = (file: string, ...scripts: string[]): string =>
  `sed '${scripts.join(';')}' ${file} >../next; cat ../next >${file}`

interface Sided {
  readonly start?: string
  readonly ours?: string
  readonly branches: Record<string, string>
  readonly description: string
  readonly sides: Record<string, Record<string, string>>
}

const sided: Record<string, Sided> = {
  'two branches change a line that the target did not': {
    branches: { red: edit('a', '3s/.*/red/'), blue: edit('a', '3s/.*/blue/') },
    description: 'The same lines are changed by red and by blue.',
    sides: { main: { a: '1/2/3/4/5/6/7/' }, red: { a: '1/2/red/4/5/6/7/' }, blue: { a: '1/2/blue/4/5/6/7/' } },
  },
  'a side that conflicts also changes another line, and one that does not conflict too': {
    ours: edit('a', '1s/.*/main/'),
    branches: { grey: edit('a', '7s/.*/grey/'), red: edit('a', '1s/.*/red/', '4s/.*/more/') },
    description: 'The same lines are changed here and by red.',
    sides: { main: { a: 'main/2/3/4/5/6/grey/' }, red: { a: 'red/2/3/more/5/6/grey/' } },
  },
  'branches change neighbouring lines, and two agree': {
    branches: { red: edit('a', '3d'), blue: edit('a', '4s/.*/b/'), green: edit('a', '4s/.*/b/') },
    description: 'The same lines are changed by red and by blue, green.',
    sides: { main: { a: '1/2/3/4/5/6/7/' }, red: { a: '1/2/4/5/6/7/' }, 'blue, green': { a: '1/2/3/b/5/6/7/' } },
  },
  'one branch renames the file in which both change a line': {
    branches: { red: `${edit('a', '3s/.*/red/')}; mv a b`, blue: edit('a', '3s/.*/blue/') },
    description: 'The same lines are changed by red and by blue.',
    sides: { main: { b: '1/2/3/4/5/6/7/' }, red: { b: '1/2/red/4/5/6/7/' }, blue: { b: '1/2/blue/4/5/6/7/' } },
  },
  'two branches add one path': {
    start: 'true',
    branches: { red: 'echo red >a', blue: 'echo blue >a' },
    description: 'The same lines are changed by red and by blue.',
    sides: { main: {}, red: { a: 'red/' }, blue: { a: 'blue/' } },
  },
  'two branches change a binary file': {
    start: String.raw`printf '\0' >a`,
    branches: { red: 'echo red >>a', blue: 'echo blue >>a' },
    description: 'This binary file is changed by red and by blue.',
    sides: { main: { a: '\0' }, red: { a: '\0red/' }, blue: { a: '\0blue/' } },
  },
  'one branch deletes what two others dispute': {
    start: 'echo 1 >a',
    branches: { red: 'echo red >a', blue: 'echo blue >a', green: 'rm a' },
    description: 'It is changed by red, changed by blue, and deleted by green.',
    sides: { main: { a: '1/' }, red: { a: 'red/' }, blue: { a: 'blue/' }, green: {} },
  },
  'two branches rename each of two files': {
    start: 'echo 1 >a; echo 2 >z',
    ours: 'mv a o',
    branches: { red: 'mv a t; mv z y' },
    description: 'It is named o here and named t by red.',
    sides: { main: { o: '1/', y: '2/' }, red: { t: '1/', y: '2/' } },
  },
  'branches rename, change and delete a file that the target left alone': {
    start: 'echo 1 >a',
    branches: { red: 'mv a r', blue: 'mv a b', green: 'echo 2 >>a', grey: 'rm a' },
    description: 'It is named a here, named r by red, named b by blue, named a by green, and deleted by grey.',
    sides: { main: { a: '1/' }, red: { r: '1/' }, blue: { b: '1/' }, green: { a: '1/2/' }, grey: {} },
  },
  'one branch adds a file where another adds a folder': {
    start: 'true',
    branches: { red: 'echo red >a', blue: 'mkdir a; echo blue >a/f' },
    description: 'It is made a file by red and made a folder by blue.',
    sides: { main: {}, red: { a: 'red/' }, blue: { 'a/f': 'blue/' } },
  },
}

test.for(Object.entries(sided))(
  'each side bears the name of its writer, and writes what it shows: %s',
  async ([, { start = 'seq 7 >a', ours = 'true', branches, description, sides }], { workspace }) => {
    const planned = await plan(workspace, start, ours, branches)
    const store = await workspace.store()
    expect(planned.conflicts).toMatchObject([{ description, sides: Object.keys(sides).map((label) => ({ label })) }])
    for (const [side, { label, files }] of planned.conflicts[0]!.sides.entries()) {
      expect(await resolved(workspace, planned, { side })).toEqual(sides[label])
      for (const { path, blob } of files.filter((file) => file.blob)) {
        expect((await store.readBlob(blob!)).toString().replaceAll('\n', '/')).toBe(sides[label]![path])
      }
    }
    expect(await resolved(workspace, planned, 'keep')).toEqual(sides.main)
    expect(await resolved(workspace, planned, 'take')).toEqual(Object.values(sides).at(-1))
    await expect(resolved(workspace, planned, { side: 9 })).rejects.toThrow(`has ${Object.keys(sides).length} sides`)
  },
)

test('any of the versions of a hunk can be kept together', async ({ workspace }) => {
  const branches = { red: edit('a', '1s/.*/red/', '7d'), blue: edit('a', '1s/.*/blue/', '4s/.*/four/') }
  const planned = await plan(workspace, 'seq 7 >a', edit('a', '7s/.*/main/'), branches)
  const labels = planned.conflicts[0]?.spans?.map(({ sides }) => sides.map(({ label }) => label).join())
  expect(labels).toEqual(['main,red,blue', 'main,red'])
  expect(await resolved(workspace, planned, { hunks: [[1, 2], 'keep'] })).toEqual({ a: 'red/blue/2/3/four/5/6/main/' })
  await expect(resolved(workspace, planned, { hunks: ['keep', [2]] })).rejects.toThrow('region 2 has 2 sides')
})

test('files that were each renamed twice are one conflict each, which cannot lose them', async ({ workspace }) => {
  const planned = await plan(workspace, 'seq 5 >a; seq 6 20 >b', 'mv a o1; mv b o2', { red: 'mv a t2; mv b t1' })
  expect(planned.conflicts.map(({ sides }) => sides.map(({ files }) => files[0]?.path).join())).toEqual([
    'o1,t2',
    'o2,t1',
  ])
  await expect(resolvePlan(planned, { resolutions: { o1: { blob: null } } })).rejects.toThrow('under every name')
  await workspace.apply(await resolvePlan(planned, { resolutions: { o1: 'take', t2: 'keep', o2: 'keep', t1: 'take' } }))
  expect(Object.keys(workspace.contents())).toEqual(['o2', 't2'])
})

test('a hand edit keeps the bytes of an 8-bit file, and is refused if they cannot hold it', async ({ workspace }) => {
  const file = (word: string): string => String.raw`printf '\317\360\350\n\n${word}\n' >a`
  const planned = await plan(workspace, file('base'), file('main'), { red: file('red') })
  expect(await resolved(workspace, planned, { text: '\xcf\xf0\xe8\n\nboth\n' })).toEqual({ a: '\xcf\xf0\xe8//both/' })
  await expect(resolved(workspace, planned, { text: '\xcf\xf0\xe8\n\n—\n' })).rejects.toThrow('cannot hold "—"')
})

test.for([
  ['"z": 1', '"b": 2,\n"z": 2', '"z": 0', 'line 3 (comma expected)'],
  ['"a": 1,\n"z": 0', '"a": 2,\n"z": 0', '"z": 0', 'line 3 ("a" is there twice)'],
  ['"z": [\n1,\n0, // end\n]', '"z": [\n2,\n0, // end\n]', '"z": [\n0, // end\n]', null],
] as const)('Both is refused only where it breaks JSON (%#)', async ([ours, theirs, base, flaw], { workspace }) => {
  const file = (lines: string): string => `printf '{\n${lines}\n}\n' >package.json`
  const both = resolved(workspace, await plan(workspace, file(base), file(ours), { red: file(theirs) }), {
    hunks: ['both'],
  })
  if (flaw) await expect(both).rejects.toThrow(`invalid JSON at ${flaw}`)
  else expect(await both).toEqual({ 'package.json': '{/"z": [/1,/2,/0, // end/]/}/' })
})

test('scattered changes in a large file merge through a rename, beside a large binary conflict', async ({
  workspace,
}) => {
  const start = 'seq 100000 >a; head -c 300000 /dev/zero >z'
  const red = `${edit('a', '1s/$/ red/', 's/0$/0 red/')}; echo red >>z`
  const planned = await plan(workspace, start, `${edit('a', '1s/$/ main/', 's/55$/55 main/')}; mv a b; echo main >>z`, {
    red,
  })
  expect(planned.conflicts.map(({ kind, path }) => `${kind} ${path}`)).toEqual(['content b', 'binary z'])
  await workspace.apply(await resolvePlan(planned, { resolve: 'take' }))
  workspace.sh(`seq 100000 | sed '1s/$/ red/; s/0$/0 red/; s/55$/55 main/' | cmp - b`)
})

test('files with odd and long names merge, also where two folders hold one name', async ({ workspace }) => {
  const deep = Array.from({ length: 3 }, () => 'd'.repeat(250)).join('/')
  const files = ['"a~ours"', `"é 語"`, `${deep}/a`, '.x/a']
  const all = (line: string): string => files.map((file) => edit(file, line)).join('; ')
  const start = `mkdir -p ${deep} .x; seq 5 | tee ${files.join(' ')}`
  await workspace.apply(await plan(workspace, start, all('1s/.*/main/'), { red: all('5s/.*/red/') }))
  expect(workspace.sh(`cat ${files.join(' ')}`)).toBe('main\n2\n3\n4\nred\n'.repeat(4))
})

test('files follow a renamed folder, whichever of several sides renames it', async ({ workspace }) => {
  const start = "echo '*.log' >.gitignore; mkdir -p lib/deep; seq 5 >lib/a; seq 6 9 >lib/deep/b"
  const branches = {
    early: 'echo early >lib/early; mkdir lib/new; echo n >lib/new/n',
    mover: 'mkdir src; mv lib/a src; mv lib/deep src/deeper; echo left >lib/run.log',
    late: 'echo late >lib/deep/late',
  }
  await workspace.apply(await plan(workspace, start, 'rm -f lib/run.log; echo mine >lib/mine', branches))
  const files = Object.keys(workspace.contents()).filter((path) => workspace.contents()[path] !== folder)
  expect(files.sort().join(' ')).toBe('.gitignore src/a src/deeper/b src/deeper/late src/early src/mine src/new/n')
  expect(await workspace.exists('lib/new')).toBe(false)
})

test('a file that follows a folder and conflicts there can be kept', async ({ workspace }) => {
  const red = 'mv lib src; echo red >src/new'
  const planned = await plan(workspace, 'mkdir lib; seq 5 >lib/a', 'echo mine >lib/new', { red })
  await workspace.apply(await resolvePlan(planned, { resolve: 'keep' }))
  expect(workspace.contents()).toEqual({ src: folder, 'src/a': '644 1\n2\n3\n4\n5\n', 'src/new': '644 mine\n' })
})

test('attributes at any depth decide how a file merges, and no driver runs', async ({ workspace }) => {
  const start = String.raw`mkdir 'd e'; for f in log keep.json plain own 'd e/log' 'd e/art'; do printf '[1,\n2,\n3]\n' >"$f"; done
    printf '[attr]fixed -merge\nlog merge=union\n*.json fixed\nown merge=mine\n' >.gitattributes
    printf 'log binary\nart merge=binary\n' >'d e/.gitattributes'`
  const change = (from: number, to: string): string =>
    `sed -i.old s/${from}/${to}/ keep.json plain own d*/*; rm *.old d*/*.old; echo ${to} >>log`
  await workspace.write('../home/.gitconfig', '[merge "mine"]\ndriver = false\n')
  const planned = await plan(workspace, start, change(1, '7'), { red: change(3, '8'), blue: 'echo 9 >>log' })
  expect(planned.conflicts.map(({ path }) => path)).toEqual(['d e/art', 'd e/log', 'keep.json'])
  expect(planned.conflicts[0]!.description).toContain('attributes forbid')
  await workspace.apply(await resolvePlan(planned, { resolve: 'keep' }))
  expect([await workspace.read('log'), await workspace.read('own')]).toEqual([
    '[1,\n2,\n3]\n7\n8\n9\n',
    '[7,\n2,\n8]\n',
  ])
})

test('a revert makes no union, splices nothing unmergeable, and takes one key out of JSON', async ({ workspace }) => {
  workspace.sh(String.raw`printf 'log merge=union\nlock -merge\n' >.gitattributes; echo 1 >log; seq 5 >lock`)
  await workspace.write('p.json', '{ "a": 1 }')
  const turn = await workspace.step(`echo turn >>log; seq 0 5 >lock; echo '{ "a": 1, "b": 2 }' >p.json`)
  workspace.sh(`echo later >>log; seq 0 6 >lock; echo '{ "a": 1, "b": 2, "c": 3 }' >p.json`)
  const planned = await workspace.planRevert(turn)
  expect(planned.conflicts.map(({ kind, path }) => `${kind} ${path}`)).toEqual(['binary lock', 'content log'])
  await workspace.apply(await resolvePlan(planned, { resolve: 'keep' }))
  expect(await workspace.read('p.json')).toBe('{ "a": 1, "c": 3 }')
})

test.for(['LE', 'BE'])(
  'UTF-16%s merges and conflicts as text, and keeps its encoding',
  async (order, { workspace }) => {
    const bytesOf = (text: string): Buffer => {
      const bytes = Buffer.from(`\uFEFF${text.replaceAll('/', '\r\n')}`, 'utf16le')
      return order === 'BE' ? bytes.swap16() : bytes
    }
    const write = (path: string, text: string): string =>
      `echo ${bytesOf(text).toString('base64')} | base64 -d >${path}`
    const both = (a: string, b: string): string => `${write('a', a)}; ${write('b', b)}`
    const branches = { red: both('1/2/三/', 'red/2/3/'), blue: write('b', '1/2/😀/') }
    const planned = await plan(workspace, both('1/2/3/', '1/2/3/'), both('é/2/3/', 'ü/2/3/'), branches)
    expect(planned.conflicts).toMatchObject([{ path: 'b', kind: 'content' }])
    const store = await workspace.store()
    const results: [Resolution, string][] = [
      ['take', 'red/2/😀/'],
      [{ hunks: ['both'] }, 'ü/red/2/😀/'],
      ['markers', '<<<<<<< main/ü/=======/red/>>>>>>> red/2/😀/'],
      [{ text: 'ß\r\n' }, 'ß/'],
    ]
    for (const [resolution, text] of results) {
      const { changes } = await resolvePlan(planned, { resolutions: { b: resolution } })
      const written = await Promise.all(changes.map(({ after }) => store.readBlob(blobOf(after)!)))
      expect(written).toEqual([bytesOf('é/2/三/'), bytesOf(text)])
    }
  },
)

test('a key that both sides add in different places is there once, or conflicts', async ({ workspace }) => {
  const files = (same: string, other: string): string =>
    String.raw`printf '{\n${same}\n}\n' >same.json; printf '{\n${other}\n}\n' >other.json`
  const old = '"a": 0,\n"b": 0,\n"c": 0'
  const red = files(`${old},\n"k": 1`, `${old},\n"k": 2`)
  const planned = await plan(workspace, files(old, old), files(`"k": 1,\n${old}`, `"k": 1,\n${old}`), { red })
  expect(planned).toMatchObject({ changes: [], conflicts: [{ path: 'other.json', kind: 'content' }] })
})
