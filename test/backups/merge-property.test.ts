import { spawnSync } from 'node:child_process'
import { expect } from 'vitest'
import { snapshotWith } from '../../electron/snapshots/apply.ts'
import { mergeBases } from '../../electron/merge/bases.ts'
import { planMerge } from '../../electron/merge/merge.ts'
import type { PathChange } from '../../electron/snapshots/manifest.ts'
import { ancestorsOf } from '../../electron/snapshots/paths.ts'
import type { Store } from '../../electron/snapshots/store.ts'
import { emptyTree } from '../../electron/snapshots/store/objects.ts'
import { type Dice, forRandomStories } from './random.ts'
import { test, type Workspace } from './workspace.ts'

type Files = Map<string, { readonly lines: readonly string[]; readonly mode: number }>

interface Version {
  readonly id: string
  readonly parents: string[]
  readonly files: Files
}

interface Shape {
  readonly start: readonly string[]
  readonly edited: (dice: Dice, parent: Files) => Files
  readonly mostRounds: number
}

const flatPaths = ['a', 'b', 'c', 'e', 'f', 'd/a', 'd/b', 'd/c']
const folders = ['d', 'd/s', 'd/s/t', 'g', 'g/s', 'h', 'h/i']
let counter = 0

function newFile(): { lines: string[]; mode: number } {
  return { lines: Array.from({ length: 14 }, () => `line ${++counter}\n`), mode: 0o644 }
}

function edited(dice: Dice, parent: Files, paths: readonly string[] = flatPaths): Files {
  const files = new Map(parent)
  const path = dice.pick(paths)
  const file = files.get(path)
  const action = dice.below(10)
  if (!file) return files.set(path, newFile())
  if (action > 2)
    return files.set(path, {
      ...file,
      lines: file.lines.toSpliced(dice.below(14), dice.below(2), `edit ${++counter}\n`),
    })
  if (action === 2) return files.set(path, { ...file, mode: file.mode ^ 0o111 })
  files.delete(path)
  return action === 1 ? files.set(dice.pick(paths), file) : files
}

/** Renames a folder, also into another or to the top, adds a file to one, or moves or edits a file. */
function rearranged(dice: Dice, parent: Files): Files {
  const present = [...parent.keys()]
  const inUse = present.flatMap(ancestorsOf)
  const newPath = (): string => `${dice.pick([...inUse, ...inUse, ...folders])}/${dice.pick(['x', 'y', 'z'])}`
  const action = inUse.length > 0 ? dice.below(5) : 2
  if (action === 4) return edited(dice, parent, [dice.pick(present), dice.pick(present), newPath()])
  if (action > 1) return new Map([[newPath(), newFile()], ...parent])
  const [from, to] = [`${dice.pick(inUse)}/`, dice.pick(['', ...folders.map((folder) => `${folder}/`)])]
  return new Map(
    Array.from(parent, ([path, file]) => [path.startsWith(from) ? to + path.slice(from.length) : path, file]),
  )
}

/** Two lines of work that now and then merge each other, often both at once, which makes a criss-cross. */
function history(dice: Dice, { start, edited: edit, mostRounds }: Shape): Version[] {
  const versions: Version[] = []
  const add = (files: Files, ...parents: Version[]): Version => {
    versions.push({ id: String(versions.length + 1), parents: parents.map(({ id }) => id), files })
    return versions.at(-1)!
  }
  const merged = (one: Version, other: Version): Version => {
    const paths = [...new Set([...one.files.keys(), ...other.files.keys()])]
    const picks = paths.map((path) => [path, dice.pick([one, other]).files.get(path)] as const)
    return add(new Map(picks.flatMap(([path, file]) => (file ? [[path, file]] : []))), one, other)
  }
  const advanced = (parent: Version): Version => add(edit(dice, edit(dice, parent.files)), parent)
  let left = add(new Map(start.map((path) => [path, newFile()])))
  let right = left
  for (let round = dice.below(mostRounds + 1); round > 0; round--) {
    ;[left, right] = [advanced(left), advanced(right)]
    const direction = dice.below(4)
    ;[left, right] = [direction === 0 ? left : merged(left, right), direction === 1 ? right : merged(right, left)]
  }
  advanced(left)
  advanced(right)
  return versions
}

/** Each version's files, which the numbers of their first lines tell apart. */
function told(versions: readonly Version[]): string {
  const listed = ({ files }: Version): string[] =>
    Array.from(files, ([path, { lines }]) => `${path} (${lines[0]?.trim()})`)
  return versions.map((version) => `v${version.id}: ${listed(version).join(', ')}`).join('\n')
}

function importStream(versions: readonly Version[]): string {
  const commits = versions.map(({ id, parents, files }) => [
    `reset refs/heads/v${id}\ncommit refs/heads/v${id}\nmark :${id}\ncommitter T <t@example.invalid> ${id} +0000\ndata 0\n`,
    ...parents.map((parent, index) => `${index === 0 ? 'from' : 'merge'} :${parent}\n`),
    'deleteall\n',
    ...Array.from(
      files,
      ([path, { lines, mode }]) => `M ${mode.toString(8)} inline ${path}\ndata <<END\n${lines.join('')}END\n`,
    ),
  ])
  return commits.flat().join('')
}

const blobs = new WeakMap<readonly string[], string>()

async function snapshotOf(store: Store, files: Files): Promise<string> {
  const before = { kind: 'absent' } as const
  const changes: PathChange[] = [...files.keys()]
    .flatMap(ancestorsOf)
    .map((path) => ({ path, before, after: { kind: 'folder', mode: 0o755 } }))
  for (const [path, { lines, mode }] of files) {
    const blob = blobs.get(lines) ?? (await store.writeBlob(Buffer.from(lines.join(''))))
    blobs.set(lines, blob)
    changes.push({ path, before, after: { kind: 'file', mode, blob } })
  }
  return snapshotWith(store, emptyTree, changes)
}

/** Answers with how many merges of each kind there were. */
async function compareWithGit(workspace: Workspace, runs: number, shape: Shape): Promise<Record<string, number>> {
  await workspace.repo()
  const store = await workspace.store()
  const seen = { clean: 0, conflicted: 0, crissCross: 0, followed: 0 }
  await forRandomStories(runs, async (dice) => {
    const story = history(dice, shape)
    const [ours = '', theirs = ''] = story.slice(-2).map(({ id }) => id)
    const options = { cwd: workspace.directory, env: workspace.env, encoding: 'utf8' } as const
    const script = `git fast-import --quiet --force && git checkout -qf --detach v${ours} || exit 1
      git -c user.name=T -c user.email=t@example.invalid -c merge.directoryRenames=true merge --no-commit v${theirs} >&2
      git merge-base --all v${ours} v${theirs} | wc -l; git ls-files --stage`
    const { status, stdout, stderr } = spawnSync('bash', ['-c', script], { ...options, input: importStream(story) })
    expect(status, stderr).toBe(0)
    const [baseCount, ...index] = stdout.trim().split('\n')
    const entries = index.map((line) => line.split(/\s/))

    const versions = new Map<string, { snapshot: string; parents: string[] }>()
    for (const { id, parents, files } of story) versions.set(id, { parents, snapshot: await snapshotOf(store, files) })
    expect(mergeBases(versions, [ours], theirs)).toHaveLength(Number(baseCount))
    const plan = await planMerge(store, {
      versions,
      ours: { id: ours, label: 'ours' },
      theirs: [{ id: theirs, label: 'theirs' }],
    })

    // Git also lists the old name of a file that was renamed twice, although neither side has it.
    const conflicted = new Set(entries.filter(([, , stage]) => Number(stage) > 1).map(([, , , path]) => path))
    const named = plan.conflicts.flatMap(({ sides }) => sides.flatMap(({ files }) => files.map(({ path }) => path)))
    expect(new Set(named), stderr).toEqual(conflicted)
    const result = await snapshotWith(store, versions.get(ours)!.snapshot, plan.changes)
    const paths = new Set([...(await store.listPaths(result)), ...entries.flatMap((entry) => entry[3] ?? [])])
    for (const path of paths.difference(conflicted)) {
      const [mode, blob] = entries.find((entry) => entry[3] === path && entry[2] === '0') ?? []
      // Git 2.39 loses the files of an untouched folder into which it moves one.
      if (!mode && story.every(({ files }) => files.has(path) && files.get(path) === story[0]!.files.get(path)))
        continue
      const expected = mode ? { kind: 'file', blob, mode: Number.parseInt(mode.slice(3), 8) } : { kind: 'absent' }
      expect(await store.stateAt(result, path), `${path}\n${stderr}${told(story)}`).toEqual(expected)
    }
    if (/directory rename split|implicit dir rename/.test(stderr)) expect(plan.skipped, stderr).not.toEqual([])
    seen[conflicted.size > 0 ? 'conflicted' : 'clean']++
    if (Number(baseCount) > 1) seen.crissCross++
    if (stderr.includes('Path updated')) seen.followed++
  })
  return seen
}

test('merges agree with `git merge` on random histories, criss-cross ones included', async ({ workspace }) => {
  const seen = await compareWithGit(workspace, 60, { start: ['a', 'b', 'c', 'd/a'], edited, mostRounds: 2 })
  expect(Math.min(seen.clean!, seen.conflicted!, seen.crissCross!)).toBeGreaterThan(5)
})

test('merges follow renamed folders as `git merge` does', async ({ workspace }) => {
  const start = ['a', 'd/b', 'd/c', 'd/s/e', 'g/f']
  const seen = await compareWithGit(workspace, 50, { start, edited: rearranged, mostRounds: 0 })
  expect(Math.min(seen.clean!, seen.conflicted!, seen.followed!)).toBeGreaterThan(5)
})
