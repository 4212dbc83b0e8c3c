import { existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { git } from '../run.ts'

/** A reftable holds these, so only git can read and write them. */
export const underWayRefs = ['CHERRY_PICK_HEAD', 'REVERT_HEAD', 'REBASE_HEAD', 'MERGE_AUTOSTASH']
const underWayFolders = ['rebase-merge', 'rebase-apply', 'sequencer']
const underWayFiles = ['MERGE_HEAD', 'MERGE_MODE', 'MERGE_MSG']
export const underWayNames = [...underWayRefs, ...underWayFiles, ...underWayFolders]
/** Git may leave the others behind when the work has ended. */
const proof = /^(MERGE_HEAD|CHERRY_PICK_HEAD|REVERT_HEAD)$|\//

type Contents = Record<string, string>

/** `folder` is git's own for the checkout, and `refs` are those of `underWayRefs` that exist. */
export function readUnderWay(folder: string, refs: Contents): string | null {
  const contents = { ...refs, ...readFiles(folder) }
  return Object.keys(contents).some((name) => proof.test(name)) ? JSON.stringify(contents) : null
}

/** The commits that hold what `--autostash` put away. Git's clean-up spares none of them. */
export function autostashesIn(folder: string): string[] {
  const files = globSync(['MERGE_AUTOSTASH', 'rebase-*/autostash'], { cwd: folder })
  return files.map((name) => readFileSync(join(folder, name), 'utf8').trim())
}

function readFiles(folder: string): Contents {
  const inFolders = underWayFolders.filter((name) => existsSync(join(folder, name))).map((name) => `${name}/**`)
  const found = globSync([...underWayFiles, ...inFolders], { cwd: folder, withFileTypes: true })
  const paths = found.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name))
  const read = (path: string): [string, string] => [
    relative(folder, path).replaceAll(sep, '/'),
    readFileSync(path, 'latin1'),
  ]
  return Object.fromEntries(paths.sort().map(read))
}

/** It may be run again after a crash. False if other work has begun meanwhile, which is left as it is. */
export async function writeUnderWay(
  checkout: string,
  folder: string,
  from: string | null,
  to: string | null,
): Promise<boolean> {
  const [old, wanted] = [from, to].map((text) => JSON.parse(text ?? '{}') as Contents) as [Contents, Contents]
  const isOthers = ([name, text]: [string, string]): boolean =>
    proof.test(name) && text !== old[name] && !wanted[name]?.startsWith(text)
  if (Object.entries(readFiles(folder)).some(isOthers)) return false
  for (const name of [...underWayFiles, ...underWayFolders])
    rmSync(join(folder, name), { recursive: true, force: true })
  for (const name of underWayRefs.filter((each) => each in old || each in wanted))
    await git(checkout, ['update-ref', '--no-deref', ...(wanted[name] ? [name, wanted[name]] : ['-d', name])])
  for (const [name, text] of Object.entries(wanted).filter(([each]) => !underWayRefs.includes(each))) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text, { encoding: 'latin1', flush: true })
  }
  return true
}
