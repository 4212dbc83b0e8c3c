/** What the processes of one call were seen to write in a workspace. Paths are relative to its root. */
export interface Written {
  /** Files that they opened for writing, and names that they made, removed or changed the mode of. */
  readonly paths: readonly string[]
  /** Both ends of each rename. One of a folder stands for all that is under it. */
  readonly trees: readonly string[]
  /** Those of `paths` that something else changed as well, so that a change there may be the user's. */
  readonly shared: readonly string[]
  /** They spoke to a service such as Docker, so that any other change may have been made for them. */
  readonly delegated?: boolean
}
