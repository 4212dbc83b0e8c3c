// Paths are real and absolute. Lines and columns count from 1.

/** The agent's process reads the files, so that the host never passes a server one that a tool may not read. */
export interface SourceFile {
  readonly path: string
  readonly text: string
}

export interface EditedFile {
  readonly path: string
  /** Null where there is no file. */
  readonly before: string | null
  readonly after: string | null
}

export interface Place {
  readonly path: string
  readonly line: number
  readonly column: number
}

export interface Problem extends Place {
  readonly message: string
}

export interface Lookup extends SourceFile, Place {
  readonly find: 'definition' | 'references'
}

/** What a turn asks of its workspace's language servers. */
export interface LanguageCalls {
  /** Lets a server load what the model is likely to edit. */
  opened(file: SourceFile): void
  /** Answers within the limit, whatever a server does. `notes` say why a file went unchecked. */
  errorsCausedBy(files: readonly EditedFile[]): Promise<{ errors: Problem[]; notes: string[] }>
  lookUp(lookup: Lookup): Promise<Place[]>
}
