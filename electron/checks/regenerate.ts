import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Regenerated, RegenerateInput } from '../../shared/contract/operations.ts'
import { PleachError } from '../../shared/errors.ts'
import type { Conflict, Resolution } from '../../shared/files.ts'
import { type LockFile, lockFileAt } from '../merge/lock-files.ts'
import { mergeByKeys } from '../merge/merge-text.ts'
import { type Plan, resolvePlan } from '../merge/plan.ts'
import { proposeMerge, sourcesOf } from '../operations/kinds/merge.ts'
import { absent } from '../snapshots/manifest.ts'
import { isAtOrUnder, nameOf, parentOf } from '../snapshots/paths.ts'
import type { Environment } from '../system/environment.ts'
import type { Home } from '../system/home.ts'
import type { Checks } from './checks.ts'
import { mergedSubject, type SubjectNeeds } from './subject.ts'
import { suppliesFor } from './supplies.ts'

/** What the tool starts from: where it can be done, a file with the versions that every side locked. */
async function seedOf({ sketch }: Plan, conflict: Conflict, { joinedBy }: LockFile): Promise<Resolution> {
  const { path, sides, marked } = conflict
  if (joinedBy === 'markers' && marked && sides.length === 2) return 'markers'
  let text = await sketch.textOf(await sketch.presentAt(path))
  for (const { before, after } of sketch.merged.flatMap(({ changes }) =>
    changes.filter((each) => each.path === path),
  )) {
    const [base, theirs] = [await sketch.textOf(before), await sketch.textOf(after)]
    if (text === base) text = theirs
    else if (joinedBy === 'keys') text = (await mergeByKeys(sketch, [base || '{}', text, theirs])) ?? text
  }
  return { blob: (await sketch.fileOf(text)).blob }
}

/** Has a lock file's own tool write it anew for a merge's result. That is offered as its resolution, not applied. */
export async function regenerateLockFile(
  needs: SubjectNeeds & { readonly home: Home; readonly checks: Checks; readonly environment: Environment },
  input: RegenerateInput,
  signal?: AbortSignal,
): Promise<Regenerated> {
  const { db, checks } = needs
  const { path } = input
  const scene = await needs.operations.scene(input.into, signal)
  const { store, branch } = scene
  const { plan, before } = await proposeMerge(scene, input)
  const conflict = plan.conflicts.find((each) => each.path === path && each.regenerateWith)
  const lock = lockFileAt(path)
  if (!conflict || !lock)
    throw new PleachError('InvalidInputError', `Cannot regenerate ${path}: it is not a lock file that conflicts.`)

  const folder = parentOf(path)
  const resolutions = { ...input.resolutions, [path]: await seedOf(plan, conflict, lock) }
  const chosen = await resolvePlan(plan, { ...input, resolutions })
  const isManifest = (other: string): boolean =>
    lock.manifests.includes(nameOf(other)) && (folder === '' || isAtOrUnder(other, folder))
  const open = chosen.conflicts.map((each) => each.path).filter(isManifest)
  if (open.length > 0)
    throw new PleachError('RefusedError', `Resolve ${open.join(', ')} first, since ${path} is made from that.`)
  const { changes } = await resolvePlan(chosen, { resolve: 'keep' })
  const parties = [branch, ...sourcesOf(db, input)] as const
  const subject = await mergedSubject(store, parties, before, changes)
  const command = lock.command(
    await plan.sketch.textOf((await store.stateAt(subject.version.snapshot, path)) ?? absent),
  )

  const [supplies, confined] = [await suppliesFor(needs, subject), await checks.confines(subject)]
  // A start command would install from the lock file that is not there yet, and run the packages' scripts.
  const use = { supplies, confined, bare: true, env: await needs.environment(input.env), signal: scene.signal }
  return checks.worktrees.lend(use, async ({ directory, run }) => {
    const { passed, output } = await run(command, { subfolder: folder })
    if (!passed) return { command, output, blob: null }
    const bytes = await readFile(join(directory, path))
    if (/^<{7} /m.test(bytes.toString()))
      return { command, output: `${output}\n${lock.tool} left conflict markers in ${path}.`.trim(), blob: null }
    return { command, output, blob: await store.writeBlob(bytes) }
  })
}
