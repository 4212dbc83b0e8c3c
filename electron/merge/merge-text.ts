import { isJson, jsonDamage } from '../../shared/json-damage.ts'
import { absent, blobOf, modeOf, type PathState } from '../snapshots/manifest.ts'
import type { Driver } from './attributes.ts'
import { mergeJson } from './json.ts'
import { isLockFile } from './lock-files.ts'
import { mergeWithGit, type Sides } from './merge-tree.ts'
import { exists, type Sketch } from './sketch.ts'
import { sharedUtf16, type Utf16 } from './utf16.ts'

type Texts = readonly [base: string, ours: string, theirs: string]

/** How far the merge of a file has got. */
export interface Attempt {
  readonly state: PathState
  /** The sides, while they are not merged. */
  readonly open: Sides | undefined
  readonly driver: Driver | undefined
  readonly utf16?: Utf16
  readonly breaksJson?: boolean
}

/** Merges by lines. What is not clean has markers, unless git takes it for binary. */
export async function mergeTexts(
  sketch: Sketch,
  texts: Texts,
  driver?: Driver,
): Promise<{ text: string; isClean: boolean }> {
  const [base = absent, ours = absent, theirs = absent] = await Promise.all(texts.map((text) => sketch.fileOf(text)))
  const path = 'text'
  const options = { signal: sketch.signal, drivers: new Map(driver && [[path, driver]]) }
  const { merged, unmerged } = await mergeWithGit(sketch.store, [{ path, base, ours, theirs }], options)
  return { text: await sketch.textOf(merged.get(path) ?? absent), isClean: unmerged.size === 0 }
}

/** Null where the same key is in dispute, or a side is not JSON. */
export function mergeByKeys(sketch: Sketch, texts: Texts): Promise<string | null> {
  return mergeJson(texts, async (lists) => {
    const { text, isClean } = await mergeTexts(sketch, lists)
    return isClean ? text : null
  })
}

/** Lines that merge cleanly can still break JSON, as when both sides add one key in different places. */
export async function doubtCleanJson(sketch: Sketch, byGit: Attempt, real: Sides): Promise<Attempt> {
  const { path, base, ours, theirs } = real
  const states = [base, ours, theirs, byGit.state]
  const isSpliced = states.every(({ kind }) => kind === 'file') && new Set(states.map(blobOf)).size === states.length
  if (byGit.open || byGit.driver || !isJson(path) || !isSpliced) return byGit
  const [text = '', ...sides] = await Promise.all([byGit.state, ours, theirs].map((state) => sketch.textOf(state)))
  return jsonDamage(path, text, sides) ? { ...byGit, open: real, breaksJson: true } : byGit
}

/** Goes on where git gave up: with UTF-16 as text, and with JSON by its keys. */
export async function mergeFurther(sketch: Sketch, byGit: Attempt): Promise<Attempt> {
  const { open, driver } = byGit
  if (open?.ours.kind !== 'file' || open.theirs.kind !== 'file' || driver === 'binary') return byGit
  const { path, base, ours, theirs } = open
  const utf16 = await sharedUtf16(sketch.store, [ours, theirs, base])
  // The entries of a lock file depend on each other, in ways that only its tool knows.
  const hasKeys = isJson(path) && !isLockFile(path) && exists(base)
  if (!utf16 && !hasKeys) return byGit

  const read = (state: PathState): Promise<string> => sketch.textOf(state, utf16)
  const texts = [await read(base), await read(ours), await read(theirs)] as const
  const byLines = utf16 && (await mergeTexts(sketch, texts, driver))
  const clean = byLines?.isClean ? byLines.text : hasKeys ? await mergeByKeys(sketch, texts) : null
  const text = clean ?? byLines?.text
  if (text === undefined) return byGit
  const state = await sketch.fileOf(text, modeOf(byGit.state), utf16)
  return { state, open: clean === null ? open : undefined, driver, utf16 }
}
