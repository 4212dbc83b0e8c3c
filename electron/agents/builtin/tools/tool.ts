import { z } from 'zod'
import type { Image } from '../../../../shared/messages.ts'
import type { Output } from '../../output.ts'
import type { Turn } from '../../protocol.ts'
import type { ReplyParts } from '../../reply-parts.ts'
import type { AcpJob, ApprovalRequest, MergeRequest, ModelJob } from '../../turn.ts'

export interface BuiltInTurn extends Turn<ModelJob> {
  readonly reply: ReplyParts
  readonly tools: readonly Tool[]
  /** How many characters a result may hold. */
  readonly limit: number
  /** The merges that have been approved. With any, the turn ends after this step, for the host to merge. */
  readonly merges: MergeRequest[]
}

/** What one tool call may use. */
export interface Call extends BuiltInTurn {
  readonly callId: string
  /** Takes output as it comes; what the tool returns or throws is added to it. */
  readonly output: Output
  /** The real paths that it has worked on, whose instructions follow its result. */
  readonly touched: Set<string>
  /** Throws unless the user, the mode or a rule allows the call. */
  approve(
    kind: ApprovalRequest['kind'],
    detail: string,
    where?: Partial<Pick<ApprovalRequest, 'sandboxed' | 'outside' | 'title'>>,
  ): Promise<void>
  /** Adds an image to the result, for the model and the chat. */
  show(image: Image): void
  /** Runs `write` between two snapshots, with the workspace to itself. */
  writing<Result>(paths: readonly string[], write: () => Result | Promise<Result>): Promise<Result>
}

/** What a tool that other agents are lent too may use. Their calls run `within` the write that is their whole turn. */
export type SharedCall = Turn<ModelJob | AcpJob> &
  Pick<Call, 'callId' | 'output' | 'merges' | 'approve' | 'show' | 'writing'> & { readonly within?: string }

export interface Tool<Input = unknown, Given = Call> {
  readonly name: string
  readonly description: string
  /** Strict, because a call without one of its arguments, such as a folder to run in, is a different call. */
  readonly input: z.ZodType<Input>
  /** `input` as the model is told of it. */
  readonly inputSchema: object
  /** Whether it may run at once with its neighbours in a step. */
  readonly parallel?: boolean
  title(input: Input): string
  /** Answers with the result for the model. A thrown error's message tells the model how to do better. */
  run(input: Input, call: Given): Promise<string>
}

export type SharedTool = Tool<unknown, SharedCall>

export function defineTool<Input, Given = Call>(tool: Omit<Tool<Input, Given>, 'inputSchema'>): Tool<unknown, Given> {
  const { $schema: _, ...inputSchema } = z.toJSONSchema(tool.input, { io: 'input' })
  return { ...tool, inputSchema }
}

/** Models often send null for an argument that they mean to leave out. */
export function optional<Value>(schema: z.ZodType<Value>, description: string): z.ZodType<Value | undefined> {
  return z
    .preprocess((value) => value ?? undefined, schema.optional())
    .optional()
    .describe(description)
}
