import { pick } from 'es-toolkit'
import type { ContextMessage } from '../../../shared/messages.ts'
import { replyMessages } from '../../../shared/reply-messages.ts'
import { longestOutput } from '../output.ts'
import type { Turn } from '../protocol.ts'
import { ReplyParts } from '../reply-parts.ts'
import type { Instructions, ModelJob, TurnEnd } from '../turn.ts'
import { callModel } from './call-model.ts'
import { clientFor } from './clients.ts'
import { mention, mentionedPaths, mentionedResources } from './mentions.ts'
import { estimateTokens } from './model-messages.ts'
import { runCalls } from './run-calls.ts'
import { systemPrompt } from './system-prompt.ts'
import { aboutPlanMode } from './tools/ask-user.ts'
import { mergeOf } from './tools/sub-agents.ts'
import type { BuiltInTurn } from './tools/tool.ts'
import { toolsFor } from './tools/toolbox.ts'

/** The rest of the window is room for the next reply, and for errors in the estimate. */
const fullAt = 0.85

/** A turn of the built-in agent. */
export async function runModelTurn(given: Turn<ModelJob>): Promise<TurnEnd> {
  const { job, host } = given
  const tools = toolsFor(given)
  // At about four characters a token, one result takes at most a quarter of a small window.
  const limit = Math.min(longestOutput, job.model.contextWindow)
  const turn: BuiltInTurn = { ...given, tools, limit, reply: new ReplyParts(host, job.messages), merges: [] }
  const offered = tools.map((tool) => pick(tool, ['name', 'description', 'inputSchema']))
  const planMode = job.planning ? `\n\n${aboutPlanMode(job.audience === 'user')}` : ''
  const instructions = { system: (await systemPrompt(turn)) + planMode, tools: offered }
  host.instructions(instructions)
  for (const text of [...(turn.mcp?.problems ?? []), ...(turn.setup?.warnings ?? [])])
    turn.reply.add({ type: 'notice', step: 0, text })
  return await takeSteps(turn, instructions, await readMentions(turn))
}

/** Mentioned files are read as a first step, so that the history keeps what the model saw. Answers with the next step. */
async function readMentions(turn: BuiltInTurn): Promise<number> {
  const prompt = turn.job.messages.at(-1)
  const paths = prompt?.role === 'user' ? mentionedPaths(prompt.text, turn) : []
  for (const path of paths)
    turn.reply.update(turn.reply.addCall(0, '', 'read'), { input: { path }, providerData: mention })
  const resources = mentionedResources(turn)
  for (const { name, uri } of resources)
    turn.reply.update(turn.reply.addCall(0, '', name), { input: { uri }, providerData: mention })
  // A slash command's shell lines run here only in the sandbox. Anywhere else they are left to the model.
  const wanted = turn.setup?.commandLines ?? []
  const lines = wanted.length > 0 && (await turn.host.sandboxReady()) ? wanted : []
  for (const command of lines)
    turn.reply.update(turn.reply.addCall(0, '', 'shell'), { input: { command }, providerData: mention })
  await runCalls(turn)
  return paths.length + resources.length + lines.length > 0 ? 1 : 0
}

async function takeSteps(turn: BuiltInTurn, instructions: Instructions, firstStep: number): Promise<TurnEnd> {
  const { job, host, reply, signal } = turn
  const { model } = job
  const window = model.contextWindow
  const client = await clientFor(model, turn.conversationId)
  const historyNow = (): ContextMessage[] => [...job.messages, ...replyMessages(reply.parts)]
  const failed = (message: string): TurnEnd => ({ type: 'failed', message })
  // What the estimate of the history misses: at first the instructions, later whatever the provider's count shows.
  let uncounted = Math.ceil(JSON.stringify(instructions).length / 4)

  for (let step = firstStep; step < firstStep + job.maxSteps; step++) {
    if (((await host.dollarsLeft()) ?? Infinity) <= 0) {
      return failed("Stopped at the session's spending limit. Raise limits.dollarsPerSession in Settings to go on.")
    }
    const news = await host.beginStep({ step, firstIndex: reply.parts.length, planning: job.planning })
    if (!news) return { type: 'give-way' }
    reply.parts.push(...news)
    const history = historyNow()
    const hasReplies = step > firstStep || job.messages.some(({ role }) => role === 'assistant')
    if (hasReplies && estimateTokens(history) + uncounted > window * fullAt) {
      return { type: 'context-full', message: `The conversation nearly fills the model's ${window} tokens.` }
    }

    const end = await callModel({ step, model, client, instructions, history, reply, host, signal })
    if ('kind' in end) {
      if (end.kind !== 'overflow') return failed(end.message)
      if (hasReplies || job.messages.length > 1) return { type: 'context-full', message: end.message }
      return failed(`${end.message} Shorten the message, or pick a model with a larger context.`)
    }
    const estimate = estimateTokens(historyNow())
    const tokens = end.usage.inputTokens > 0 ? end.usage.inputTokens + end.usage.outputTokens : estimate + uncounted
    uncounted = tokens - estimate
    host.usage(end.usage, { tokens, window })

    if (end.reason === 'content-filter')
      return failed("The provider's content filter stopped the reply. Reword the request.")
    if (reply.pendingCalls().length === 0) {
      if (!reply.parts.some((part) => part.type === 'tool' || (part.type === 'text' && part.text.trim()))) {
        reply.add({ type: 'notice', step, text: 'The model answered with no text.' })
      }
      if (end.reason !== 'length') {
        if (await host.awaitReports()) continue
        return { type: 'done' }
      }
      const message = 'The reply was cut off at the length that the model can write. Ask it to go on.'
      return { type: tokens > window * fullAt ? 'context-full' : 'failed', message }
    }
    await runCalls(turn)
    if (turn.merges.length > 0) return mergeOf(turn.merges)
  }
  const way = 'Send a message to go on, or raise limits.stepsPerTurn in Settings.'
  return failed(`Stopped at the limit of ${job.maxSteps} steps a turn. ${way}`)
}
