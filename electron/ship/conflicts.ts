import { partition } from 'es-toolkit'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { ShipChoice } from '../../shared/contract/ship.ts'
import { PleachError } from '../../shared/errors.ts'
import { naming } from '../git/in-the-way.ts'
import { gitIn, gitPath, type Checkout } from './checkout.ts'
import { saveTrackedFiles, stageAsOnDisk } from './uncommitted.ts'

export type Choices = ReadonlyMap<string, ShipChoice>
type Side = 'ours' | 'theirs'

interface Version {
  readonly mode: string
  readonly object: string
}

/** A side that has no file at the path has no version. */
type Conflict = { readonly path: string } & Partial<Record<'base' | Side, Version>>

const stages = { 1: 'base', 2: 'ours', 3: 'theirs' } as const

/** `--resolve-undo` lists those that `git add` has marked as resolved since. */
export async function listConflicts(
  checkout: Checkout,
  which: '--unmerged' | '--resolve-undo' = '--unmerged',
): Promise<Conflict[]> {
  const { stdout } = await gitIn(checkout, ['ls-files', '-z', which])
  const conflicts = new Map<string, Conflict>()
  for (const [, mode, object, stage, path = ''] of stdout.matchAll(/(\d+) (\w+) ([123])\t([^\0]+)\0/g)) {
    conflicts.set(path, { ...conflicts.get(path), path, [stages[Number(stage) as 1 | 2 | 3]]: { mode, object } })
  }
  return [...conflicts.values()]
}

/** A path that both sides moved away from leaves nothing to choose. */
export function needsChoice({ ours, theirs }: Conflict): boolean {
  return Boolean(ours ?? theirs)
}

/** Stages each conflict that a commit would hold as chosen, or none. Answers with how to get back what it replaced. */
export async function resolveConflicts(
  checkout: Checkout,
  choices: Choices,
  isCommitted: (path: string) => boolean,
): Promise<string | null> {
  const conflicts = (await listConflicts(checkout)).filter(({ path }) => isCommitted(path))
  const paths = new Set(conflicts.map(({ path }) => path))
  const sideOf = ({ path }: Conflict): Side | undefined => {
    const choice = choices.get(path)
    return choice === 'edited' ? undefined : choice
  }
  const [decided, edited] = partition(conflicts, (conflict) => sideOf(conflict) !== undefined)
  const added = (await listConflicts(checkout, '--resolve-undo')).filter(({ path }) => isCommitted(path))
  const dropped = decided.filter((conflict) => !conflict[sideOf(conflict)!] && !conflict.base)

  const outdated = [...choices.keys()].filter((path) => !paths.has(path)).map((path) => ({ path }))
  refuseAny(outdated, 'there is no conflict there any more. Look again.')
  const open = conflicts.filter((it) => needsChoice(it) && !choices.has(it.path))
  refuseAny(open, 'still in conflict. Choose a side, or the file as edited.')
  const marked = await withMarkers(checkout, [...edited, ...added.filter(({ path }) => !paths.has(path))])
  refuseAny(marked, 'conflict markers remain. Remove them first.')
  const lost = dropped.filter((one) => dropped.some((other) => isSameFile(one, other)))
  refuseAny(lost, 'each branch renamed one file, and these choices drop it under both names. Keep one.')

  const saved = decided.length > 0 ? await saveTrackedFiles(checkout, 'resolving its conflicts') : null
  for (const conflict of decided) await take(checkout, conflict, sideOf(conflict)!)
  await stageAsOnDisk(checkout, edited)
  return saved
}

function refuseAny(conflicts: readonly Conflict[], cause: string): void {
  if (conflicts.length === 0) return
  throw new PleachError('RefusedError', `Cannot commit ${naming(conflicts.map(({ path }) => path))}: ${cause}`)
}

function isSameFile(one: Conflict, other: Conflict): boolean {
  return one !== other && (one.ours ?? one.theirs)?.object === (other.ours ?? other.theirs)?.object
}

async function withMarkers(checkout: Checkout, conflicts: readonly Conflict[]): Promise<Conflict[]> {
  const marked: Conflict[] = []
  for (const conflict of conflicts) {
    const args = ['grep', '--quiet', '-I', '-E', '^(<{7,}|>{7,}) ', '--', `:(literal)${conflict.path}`]
    if ((await gitIn(checkout, args, { expect: [0, 1] })).exitCode === 0) marked.push(conflict)
  }
  return marked
}

async function take(checkout: Checkout, conflict: Conflict, side: Side): Promise<void> {
  const { path, base, [side]: version } = conflict
  if (!version) {
    await gitIn(checkout, ['rm', '--quiet', '--force', '--', `:(literal)${path}`])
    return
  }
  const object = await mergeFavouring(checkout, conflict, side)
  const changedMode = [conflict.ours, conflict.theirs].find((it) => it?.mode !== base?.mode)?.mode
  const mode = (object && base && changedMode) || version.mode
  await gitIn(checkout, ['update-index', '--add', '--cacheinfo', mode, object ?? version.object, path])
  await gitIn(checkout, ['checkout-index', '--force', '--index', '--', path])
}

/** Keeps the other side's changes that conflict with nothing. Null where the file can only be taken whole. */
async function mergeFavouring(checkout: Checkout, conflict: Conflict, side: Side): Promise<string | null> {
  const names = ['ours', 'base', 'theirs'] as const
  if (!names.every((name) => conflict[name]?.mode.startsWith('100'))) return null
  const { stdout: attribute } = await gitIn(checkout, ['check-attr', '-z', 'merge', '--', conflict.path])
  if (!/\0(unspecified|set|text)\0$/.test(attribute)) return null
  const folder = await mkdtemp(await gitPath(checkout, 'pleach-merge-'))
  try {
    for (const name of names) {
      await writeFile(join(folder, name), (await gitIn(checkout, ['cat-file', 'blob', conflict[name]!.object])).bytes)
    }
    const files = names.map((name) => join(folder, name))
    // 255 is git's answer to a binary file.
    const merged = await gitIn(checkout, ['merge-file', '--stdout', `--${side}`, ...files], { expect: [0, 255] })
    if (merged.exitCode !== 0) return null
    return (await gitIn(checkout, ['hash-object', '-w', '--stdin'], { input: merged.bytes })).stdout.trim()
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}
