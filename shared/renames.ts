import type { FileChange, FileDiff } from './files.ts'

/** Each rename as one entry, from the file under its old name to the file under its new one. */
export function foldRenames(files: readonly FileDiff[]): FileDiff[] {
  const deleted = new Map(files.filter(({ change }) => change === 'deleted').map((file) => [file.path, file]))
  const origins = new Set(files.map(({ renamedFrom }) => renamedFrom))
  return files
    .filter(({ path }) => !origins.has(path))
    .map(({ renamedFrom = '', ...file }) => {
      const origin = deleted.get(renamedFrom)
      return origin ? { ...file, before: origin.before, renamedFrom } : file
    })
}

/** One for each name that the file has had. */
export function namesOf({ path, renamedFrom }: Pick<FileDiff, 'path' | 'renamedFrom'>): string[] {
  return renamedFrom === undefined ? [path] : [renamedFrom, path]
}

/** Only then is it worth reading the diff, which knows of renames. */
export function mayHoldRenames(files: readonly FileChange[]): boolean {
  return ['added', 'deleted'].every((kind) => files.some(({ change }) => change === kind))
}

/** `files`, with each rename that their `diff` shows as one entry. */
export function withRenamesOf(
  diff: readonly FileDiff[],
  files: readonly FileChange[],
): (FileChange & Pick<FileDiff, 'renamedFrom'>)[] {
  const origins = new Map(foldRenames(diff).map(({ path, renamedFrom }) => [path, renamedFrom]))
  const gone = new Set(origins.values())
  return files.filter(({ path }) => !gone.has(path)).map((file) => ({ ...file, renamedFrom: origins.get(file.path) }))
}
