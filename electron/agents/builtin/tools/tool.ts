import { z } from 'zod'
import type { HostCalls, TurnWork } from '../../protocol.ts'
import type { Output } from '../../output.ts'
import type { ApprovalRequest } from '../../turn.ts'
import type { SeenFiles } from './seen.ts'

/** What one tool call may use. */
export interface Call {
  readonly work: TurnWork
  readonly host: HostCalls
  readonly signal: AbortSignal
  readonly seen: SeenFiles
  /** How many characters its result may hold. */
  readonly limit: number
  /** Takes output as it comes; what the tool returns or throws is added to it. */
  readonly output: Output
  /** Throws `Denied` unless the user, the mode or a rule allows the call. */
  approve(kind: ApprovalRequest['kind'], detail: string): Promise<void>
  /** Runs `write` between two snapshots, with the workspace to itself. */
  writing<Result>(paths: readonly string[], write: () => Result | Promise<Result>): Promise<Result>
  /** Ends the turn after this step, for the host to merge. */
  requestMerge(branches: readonly string[]): void
}

export interface Tool {
  readonly name: string
  readonly description: string
  readonly inputSchema: unknown
  /** Whether it may run at once with its neighbours in a step. */
  readonly parallel: boolean
  title(input: unknown): string
  /** Answers with the result for the model. A thrown error's message tells the model how to do better. */
  run(input: unknown, call: Call): Promise<string>
}

export class Denied extends Error {}

export function defineTool<Input>(tool: {
  readonly name: string
  readonly description: string
  /** Strict, because a call without one of its arguments, such as a folder to run in, is a different call. */
  readonly input: z.ZodType<Input>
  readonly parallel?: boolean
  title(input: Input): string
  run(input: Input, call: Call): Promise<string>
}): Tool {
  const { $schema: _, ...inputSchema } = z.toJSONSchema(tool.input, { io: 'input' })
  return {
    name: tool.name,
    description: tool.description,
    inputSchema,
    parallel: tool.parallel ?? false,
    title(input) {
      const parsed = tool.input.safeParse(input)
      return parsed.success ? tool.title(parsed.data) : ''
    },
    async run(input, call) {
      const parsed = tool.input.safeParse(input)
      if (parsed.success) return tool.run(parsed.data, call)
      throw new Error(`The arguments do not fit ${tool.name}. Correct them:\n${z.prettifyError(parsed.error)}`)
    },
  }
}

/** Models often send null for an argument that they mean to leave out. */
export function optional<Value>(schema: z.ZodType<Value>, description: string): z.ZodType<Value | undefined> {
  return z
    .preprocess((value) => value ?? undefined, schema.optional())
    .optional()
    .describe(description)
}
