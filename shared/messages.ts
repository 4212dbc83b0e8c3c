import { z } from 'zod'

export const Image = z.object({ mediaType: z.string().regex(/^image\/(png|jpeg|gif|webp)$/), base64: z.string() })
export type Image = z.infer<typeof Image>

const partBase = {
  /** The model call, counted from 0 within the turn, that produced the part. */
  step: z.number(),
  /** What the provider needs back with the part, such as a reasoning signature. */
  providerData: z.record(z.string(), z.record(z.string(), z.unknown())).optional(),
}

/** A call and its result are one record, so a history cannot hold one without the other. */
export const ToolPart = z.object({
  ...partBase,
  type: z.literal('tool'),
  callId: z.string(),
  name: z.string(),
  /** One line for people: the path, the pattern or the command. */
  title: z.string(),
  input: z.unknown(),
  status: z.enum(['pending', 'running', 'done', 'failed', 'denied']),
  output: z.string(),
  /** Its output is a unified diff. */
  isDiff: z.boolean().optional(),
  /** Part of the result, such as a screenshot. */
  image: Image.optional(),
})
export type ToolPart = z.infer<typeof ToolPart>

export const PlanEntry = z.object({ text: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) })
export type PlanEntry = z.infer<typeof PlanEntry>

export const Part = z.discriminatedUnion('type', [
  z.object({ ...partBase, type: z.literal('text'), text: z.string() }),
  z.object({ ...partBase, type: z.literal('reasoning'), text: z.string() }),
  ToolPart,
  /** The to-do list. */
  z.object({ ...partBase, type: z.literal('plan'), entries: z.array(PlanEntry) }),
  /** What Pleach told the model before its step, such as a sub-agent's report. */
  z.object({ ...partBase, type: z.literal('news'), text: z.string() }),
  /** For people only; the model never sees it. */
  z.object({ ...partBase, type: z.literal('notice'), text: z.string() }),
])
export type Part = z.infer<typeof Part>

/** The model's input, free of any provider's format. */
export const ContextMessage = z.discriminatedUnion('role', [
  z.object({ role: z.literal('user'), text: z.string(), images: z.array(Image) }),
  z.object({ role: z.literal('assistant'), parts: z.array(Part) }),
])
export type ContextMessage = z.infer<typeof ContextMessage>

export const Usage = z.object({
  /** Cached tokens included. */
  inputTokens: z.number(),
  cachedTokens: z.number(),
  outputTokens: z.number(),
  /** Null where the price is not known. */
  dollars: z.number().nullable(),
})
export type Usage = z.infer<typeof Usage>
