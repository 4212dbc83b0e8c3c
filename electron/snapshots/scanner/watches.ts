/** The interest in one folder's own entries. */
export type Watch = object

export interface WatchLimits {
  /** How many folders may be watched. The rest are walked at every snapshot. */
  readonly folders: number
  /** More events than this at once may have overflowed the system's queue, or arrive out of order. */
  readonly burst: number
  /** Set where the system watches a whole tree. A workspace with fewer files is walked, which is as fast. */
  readonly treeFromFiles?: number
}

export interface Watched {
  readonly root: string
  /** How many the last snapshot held. */
  readonly files: number
}

/** What a scan needs of a system's way to watch. */
export interface Watches {
  /** Rises whenever events may have been lost. */
  readonly losses: number
  /** An event may be late, and may spell a name otherwise than the folder's listing does. */
  readonly isLoose: boolean
  /** Null where the folder cannot be watched. */
  add(folder: string | Buffer, onChange: (name: string) => void): Watch | null
  remove(watch: Watch | null): void
  /** Resolves once every change made before the call has been heard, or counted as a loss. */
  settle(workspace: Watched): Promise<void>
  /** The scan has ended. */
  close?(): void
}

export const cookieTimeoutMs = 1000
