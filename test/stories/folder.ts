/** Texts by name. A story's files all lie at the top of their workspace. */
export type Files = ReadonlyMap<string, string>

/** Undefined is "no such file". */
export type Changes = ReadonlyMap<string, readonly [before: string | undefined, after: string | undefined]>

export type Choice = 'keep' | 'take'

export function isIgnored(path: string): boolean {
  return path.startsWith('.env')
}

export function changesBetween(before: Files, after: Files): Changes {
  const paths = [...new Set([...before.keys(), ...after.keys()])].toSorted()
  return new Map(
    paths
      .filter((path) => before.get(path) !== after.get(path))
      .map((path) => [path, [before.get(path), after.get(path)]]),
  )
}

export function inverse(changes: Changes): Changes {
  return new Map([...changes].map(([path, [before, after]]) => [path, [after, before]]))
}

/** The files that a workspace must hold, whether it is on disk or saved. */
export class Folder {
  files = new Map<string, string>()
  /** The writes that each file has been through. Two folders share those from before they parted, or last merged. */
  writes = new Map<string, ReadonlySet<symbol>>()
  /** Git's HEAD. Null until a new worktree shows which it got. */
  head: string | null = null
  /** Null while it is not on disk. */
  directory: string | null = null

  /** The same files, not yet on disk. */
  copy(): Folder {
    return Object.assign(new Folder(), { files: new Map(this.files), writes: new Map(this.writes) })
  }

  write(path: string, text: string | undefined): void {
    if (this.files.get(path) === text) return
    if (text === undefined) this.files.delete(path)
    else this.files.set(path, text)
    this.writes.set(path, new Set([...this.writesOf(path), Symbol()]))
  }

  become(files: Files): void {
    for (const [path, [, after]] of changesBetween(this.files, files)) this.write(path, after)
  }

  writesOf(path: string): ReadonlySet<symbol> {
    return this.writes.get(path) ?? new Set()
  }

  /** Makes `changes` where nothing else has touched their files, and elsewhere as chosen. Answers with what it wrote. */
  apply(changes: Changes, choice: Choice): Changes {
    const start = new Map(this.files)
    for (const [path, [before, after]] of changes)
      if (this.files.get(path) === before || choice === 'take') this.write(path, after)
    return changesBetween(start, this.files)
  }

  conflictsWith(changes: Changes): string[] {
    return [...changes].filter(([path, sides]) => !sides.includes(this.files.get(path))).map(([path]) => path)
  }
}
