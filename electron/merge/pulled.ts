import { knownCommits, sharedCommits } from '../git/common-history.ts'
import { deleted, differencesBetween } from '../git/state/index-entries.ts'
import { snapshotWith } from '../snapshots/apply.ts'
import { absent, modeOf, type PathChange, type SnapshotId, type Transition } from '../snapshots/manifest.ts'
import { ancestorsOf, pathFromBytes } from '../snapshots/paths.ts'
import type { Store } from '../snapshots/store.ts'
import { reachableFrom, type Versions } from './bases.ts'
import { type Committed, committedState, gitSubmodule, storeCommitted } from './committed.ts'
import { resolveDispute } from './resolve.ts'
import { exists, Sketch } from './sketch.ts'
import { mergeInto } from './three-way.ts'
import { asBase } from './virtual-base.ts'

/** The versions of one merge, by id. */
interface Parties {
  readonly checkout: string
  readonly versions: Versions
  readonly bases: readonly string[]
  readonly ours: readonly string[]
  readonly theirs: string
  readonly isRewind: (id: string) => boolean
}

/** The git commits whose changes these versions hold: their own heads, and those of the branches merged into them. */
function headsOf(versions: Versions, ids: readonly string[]): Set<string> {
  const sources = [...reachableFrom(versions, ids)].flatMap((id) => versions.get(id)?.parents.slice(1) ?? [])
  const heads = new Set<string>()
  for (const id of [...ids, ...sources]) {
    let version = versions.get(id)
    while (version && !version.head) version = versions.get(version.parents[0] ?? '')
    if (version?.head) heads.add(version.head)
  }
  return heads
}

async function committedBetween(checkout: string, from: string, to: string): Promise<[Committed, Committed][]> {
  return Array.from(await differencesBetween(checkout, from, to), ([name, [before, after]]) => {
    const path = pathFromBytes(Buffer.from(name, 'latin1'))
    const side = (entry: string): Committed => {
      const [mode = '0', blob = ''] = entry === deleted ? [] : entry.split(' ')
      return { path, mode: Number.parseInt(mode, 8), blob }
    }
    return [side(before), side(after)]
  })
}

/** What git changed between two commits, in the files that the base and both sides have backed up. */
async function changesBetween(base: Sketch, checkout: string, from: string, to: string): Promise<PathChange[]> {
  const { store, now, sources } = base
  const files = []
  for (const [before, after] of await committedBetween(checkout, from, to)) {
    const states = await Promise.all([now, ...sources].map((snapshot) => store.stateAt(snapshot, after.path)))
    if (states.includes(null) || before.mode === gitSubmodule || after.mode === gitSubmodule) continue
    const [old = absent, ...sides] = states.filter((state) => state !== null)
    // Where the sides' modes differ, the wider is taken for the one that git gave.
    files.push({
      before,
      after,
      likes: [old, ...sides.sort((one, other) => (modeOf(other) ?? 0) - (modeOf(one) ?? 0))],
    })
  }
  const [befores, afters] = [files.map(({ before }) => before), files.map(({ after }) => after)]
  const [older, newer] = [await storeCommitted(store, checkout, befores), await storeCommitted(store, checkout, afters)]
  return files.map(({ before, after: { path, mode }, likes }) => ({
    path,
    before: committedState(before.mode, older.get(path), likes),
    after: committedState(mode, newer.get(path), likes),
  }))
}

async function mergeCommits(sketch: Sketch, checkout: string, from: string, to: string): Promise<void> {
  const changes = await changesBetween(sketch, checkout, from, to)
  const emptied = changes.filter(({ after }) => !exists(after)).flatMap(({ path }) => ancestorsOf(path))
  for (const folder of emptied) sketch.folders.set(folder, absent)
  await mergeInto(sketch, { changes, base: sketch.now, label: 'what was pulled' })
}

/**
 * Has a revert of `steps` stop short of what git changed between each pair of commits. A file in which that cannot be
 * told from the rest is `entangled`, and stays as the steps left it.
 */
export async function sparingCommits(
  store: Store,
  checkout: string,
  steps: readonly Transition[],
  pairs: readonly (readonly [string, string])[],
): Promise<{ steps: readonly Transition[]; entangled: string[] }> {
  const [start, end] = [steps[0]?.before, steps.at(-1)?.after]
  const entangled = new Set<string>()
  if (!start || !end || pairs.length === 0) return { steps, entangled: [] }
  let goal = start
  for (const [from, to] of pairs) {
    const sketch = new Sketch(store, goal, 'before', undefined)
    sketch.sources.push(end)
    await mergeCommits(sketch, checkout, from, to)
    for (const path of sketch.disputes.keys()) entangled.add(path)
    goal = await asBase(sketch)
  }
  const left = []
  for (const path of entangled) {
    const [before, after] = [await store.stateAt(goal, path), await store.stateAt(end, path)]
    if (before && after) left.push({ path, before, after })
  }
  return {
    steps: [{ before: await snapshotWith(store, goal, left), after: start }, ...steps],
    entangled: [...entangled],
  }
}

/** A merge's base, with the git commits that both sides have got since. Those are then no change of either. */
export async function withPulled(merge: Sketch, start: SnapshotId, parties: Parties): Promise<SnapshotId> {
  const { checkout, versions } = parties
  const old = headsOf(versions, parties.bases)
  const ours = headsOf(versions, parties.ours).difference(old)
  const theirs = headsOf(versions, [parties.theirs]).difference(old)
  if (old.size === 0 || ours.size === 0 || theirs.size === 0) return start
  // A rewind may have taken from the files what its head holds, so that is nothing that its side has got.
  const since = reachableFrom(versions, [...parties.ours, parties.theirs]).difference(
    reachableFrom(versions, parties.bases),
  )
  const rewound = new Set([...since].filter(parties.isRewind).flatMap((id) => versions.get(id)?.head ?? []))
  const known = await knownCommits(checkout, [...old, ...rewound, ...ours, ...theirs])
  const [had, ourHeads] = [[...old.union(rewound).intersection(known)], [...ours.intersection(known)]]
  if (had.length === 0 || ourHeads.length === 0) return start

  let base = start
  for (const head of theirs.intersection(known)) {
    for (const pulled of await sharedCommits(checkout, head, ourHeads)) {
      const [from] = await sharedCommits(checkout, pulled, had)
      if (from === undefined || from === pulled) continue
      const sketch = new Sketch(merge.store, base, 'the base', merge.signal, merge.merging)
      sketch.sources.push(merge.now, ...merge.sources)
      await mergeCommits(sketch, checkout, from, pulled)
      // What the base had not committed, both sides have since committed or given up.
      if (had.includes(from))
        for (const dispute of sketch.disputes.values()) await resolveDispute(sketch, dispute, 'take')
      base = await asBase(sketch)
      had.push(pulled)
    }
  }
  return base
}
