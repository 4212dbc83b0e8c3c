/** What a sandbox sees of the disk. All paths are real and absolute. The rest of the system is read-only. */
export interface Layout {
  /** The workspace, which it may write. */
  readonly root: string
  /** Git's folders for the workspace: the common one, and a worktree's own. */
  readonly git: { readonly common: string; readonly own: string } | null
  /** Files and folders in the workspace that no backup covers, and so must not change. */
  readonly guarded: readonly string[]
  /** Paths in the workspace that name or hold programs which run outside. They need not exist, and must not be made. */
  readonly runsLater: readonly string[]
  readonly home: {
    /** The user's home, which is hidden. */
    readonly real: string
    /** The writable folder that stands in for it. */
    readonly standIn: string
  }
  /** Its private temporary folder. */
  readonly temporary: string
  /** A folder of Pleach's. A file `empty` there stands in for each hidden file, and `config`, if there is one, for git's. */
  readonly copies: string
  /** What it cannot see beside the home, such as Pleach's data. */
  readonly hidden: readonly string[]
  /** What it may read although it lies in a hidden place, such as the user's toolchains. */
  readonly visible: readonly string[]
}

/** Other users' files, other disks, and the sockets of the system's services. */
export const alwaysHidden = ['/home', '/root', '/Users', '/mnt', '/media', '/Volumes', '/run']
