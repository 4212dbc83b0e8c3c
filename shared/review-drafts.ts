import { z } from 'zod'
import { Choice, HunkChoice, WholeSide } from './files.ts'

export const LineComment = z.object({
  type: z.literal('comment'),
  id: z.string(),
  branchId: z.string().describe('The branch whose agent will get it'),
  path: z.string(),
  blob: z.string().describe("The version of the file that the line's number counts in"),
  side: z.enum(['additions', 'deletions']),
  lineNumber: z.int().positive(),
  line: z.string(),
  text: z.string(),
})
export type LineComment = z.infer<typeof LineComment>

/** A resolution under way: some hunks may be open or not fit together, and an edited file may still hold markers. */
export const Progress = z.union([
  Choice,
  WholeSide,
  z.object({ hunks: z.array(HunkChoice.nullable()), problem: z.string().optional() }),
  z.object({ text: z.string(), hasMarkers: z.boolean() }),
  z.object({ blob: z.string().nullable(), tool: z.string().optional().describe('What wrote it, if no agent did') }),
])
export type Progress = z.infer<typeof Progress>

export const ConflictDraft = z.object({
  type: z.literal('conflict'),
  id: z.string(),
  projectId: z.string(),
  path: z.string(),
  progress: Progress,
  applied: z.boolean().optional().describe('It was written, and is kept in case the same conflict comes again'),
})
export type ConflictDraft = z.infer<typeof ConflictDraft>

export const ContextDraft = z.object({
  type: z.literal('context'),
  id: z.string(),
  branchId: z.string().describe('The branch that the merge will carry it from'),
  original: z.string().describe('What Pleach offered when the edit began'),
  text: z.string(),
})
export type ContextDraft = z.infer<typeof ContextDraft>

/** What the user has written in a diff or a preview, and not yet sent or applied. The client chooses the id. */
export const ReviewDraft = z.discriminatedUnion('type', [LineComment, ConflictDraft, ContextDraft])
export type ReviewDraft = z.infer<typeof ReviewDraft>
