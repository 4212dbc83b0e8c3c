import type { FileDiff } from './files.ts'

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
