import { z } from 'zod'

/** Paths are relative to the workspace's root, with forward slashes. */
export const FileChange = z.object({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted']),
})
export type FileChange = z.infer<typeof FileChange>

export const Uncovered = z.object({ path: z.string(), reason: z.string() })
export type Uncovered = z.infer<typeof Uncovered>

const Entry = z.object({ kind: z.enum(['file', 'link', 'folder']), blob: z.string().nullable(), mode: z.number() })

/** One side of a diff or a conflict. `blob` names the bytes in the project's store; null stands for "no such file". */
export const FileSide = Entry.nullable()
export type FileSide = z.infer<typeof FileSide>

export const FileDiff = FileChange.extend({
  before: FileSide,
  after: FileSide,
  renamedFrom: z.string().optional().describe('For an added file, the deleted one in the same list that it was'),
})
export type FileDiff = z.infer<typeof FileDiff>

export const FileContent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), size: z.number(), text: z.string() }),
  z.object({ type: z.literal('image'), size: z.number(), dataUrl: z.string() }),
  z.object({ type: z.literal('binary'), size: z.number() }),
  z.object({ type: z.literal('huge'), size: z.number() }),
])
export type FileContent = z.infer<typeof FileContent>

export const Hunk = z.object({
  index: z.number(),
  beforeStart: z.number(),
  beforeLines: z.number(),
  afterStart: z.number(),
  afterLines: z.number(),
})
export type Hunk = z.infer<typeof Hunk>

/** A marked region: the line of its first marker, counted from 0, and its sides, the target's first. A marker ends each. */
export const MarkedSpan = z.object({
  line: z.number(),
  sides: z.array(z.object({ label: z.string(), lines: z.number() })),
})
export type MarkedSpan = z.infer<typeof MarkedSpan>

export const Conflict = z.object({
  path: z.string(),
  kind: z.enum(['content', 'rename', 'delete', 'binary', 'mode', 'type']),
  description: z.string(),
  base: FileSide,
  /** What is there now. */
  ours: FileSide,
  /** What `take` writes. */
  theirs: FileSide,
  /** What choosing each side writes, under the label of who wrote it. The first is the target's, which `keep` chooses. */
  sides: z.array(z.object({ label: z.string(), files: z.array(Entry.extend({ path: z.string() })) })),
  /** The blob of the file with conflict markers, where the conflict is in text. */
  marked: z.string().nullable(),
  /** Where its regions are, since a file's own lines can look like markers. */
  spans: z.array(MarkedSpan).optional(),
  regenerateWith: z.string().optional().describe('For a lock file, the tool that `operations.regenerateLockFile` runs'),
})
export type Conflict = z.infer<typeof Conflict>

export const Choice = z.enum(['keep', 'take', 'markers'])
export type Choice = z.infer<typeof Choice>

/** The first side of a region, the last, all, or those with these numbers. */
export const HunkChoice = z.union([z.enum(['keep', 'take', 'both']), z.array(z.int().nonnegative()).min(1)])
export type HunkChoice = z.infer<typeof HunkChoice>

export function sidesChosen(choice: HunkChoice, count: number): number[] {
  if (typeof choice !== 'string') return choice
  return { keep: [0], take: [count - 1], both: Array.from({ length: count }, (_, side) => side) }[choice]
}

export const WholeSide = z.object({
  side: z.int().nonnegative().describe("One of the conflict's `sides`, counted from 0"),
})

export const Resolution = z.union([
  Choice,
  WholeSide,
  z.object({ hunks: z.array(HunkChoice).describe('One choice per marked region, in order') }),
  z.object({ text: z.string().describe('The whole file, as edited by hand') }),
  z.object({ blob: z.string().nullable().describe('The whole file, as an agent left it; null deletes it') }),
])
export type Resolution = z.infer<typeof Resolution>

export const Resolutions = z.object({
  resolve: Choice.optional().describe('The choice for every conflict that `resolutions` does not name'),
  resolutions: z.record(z.string(), Resolution).optional(),
})
export type Resolutions = z.infer<typeof Resolutions>
