import type { ContextMessage } from '../../../shared/messages.ts'
import type { HostCalls, TurnWork } from '../protocol.ts'
import { longestOutput } from '../output.ts'
import { SeenFiles } from './tools/seen.ts'
import { openToolbox } from './tools/toolbox.ts'
import type { Instructions, ModelJob, TurnEnd } from '../turn.ts'
import { callModel } from './call-model.ts'
import { clientFor } from './clients.ts'
import { mentionedPaths } from './mentions.ts'
import { estimateTokens } from './model-messages.ts'
import { ReplyParts } from './reply-parts.ts'
import { runCalls, type BuiltInTurn } from './run-calls.ts'
import { systemPrompt } from './system-prompt.ts'

/** The rest of the window is room for the next reply, and for errors in the estimate. */
const fullAt = 0.85

/** A turn of the built-in agent. */
export async function runModelTurn(
  work: TurnWork,
  job: ModelJob,
  host: HostCalls,
  signal: AbortSignal,
): Promise<TurnEnd> {
  const toolbox = await openToolbox(work.request, job, signal)
  try {
    const turn: BuiltInTurn = {
      work,
      host,
      signal,
      tools: toolbox.tools,
      reply: new ReplyParts(host, job.messages),
      seen: new SeenFiles(work.seenFiles, (path, digest) => host.sawFile(path, digest)),
      // At about four characters a token, one result takes at most a quarter of a small window.
      limit: Math.min(longestOutput, job.model.contextWindow),
      merges: new Set(),
    }
    const tools = toolbox.tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))
    const instructions = { system: systemPrompt(work), tools }
    host.instructions(instructions)
    for (const text of toolbox.problems) turn.reply.add({ type: 'notice', step: 0, text })
    return await takeSteps(turn, job, instructions, await readMentions(turn, job))
  } finally {
    await toolbox.close()
  }
}

/** Mentioned files are read as a first step, so that the history keeps what the model saw. Answers with the next step. */
async function readMentions(turn: BuiltInTurn, { messages }: ModelJob): Promise<number> {
  const prompt = messages.at(-1)
  const paths = prompt?.role === 'user' ? mentionedPaths(prompt.text, turn.work.request) : []
  for (const path of paths) turn.reply.update(turn.reply.addCall(0, '', 'read'), { input: { path } })
  await runCalls(turn)
  return paths.length > 0 ? 1 : 0
}

async function takeSteps(
  turn: BuiltInTurn,
  job: ModelJob,
  instructions: Instructions,
  firstStep: number,
): Promise<TurnEnd> {
  const { host, reply, signal } = turn
  const { model } = job
  const window = model.contextWindow
  const client = await clientFor(model, turn.work.request.conversationId)
  const historyNow = (): ContextMessage[] => [...job.messages, { role: 'assistant', parts: reply.parts }]
  // What the estimate of the history misses: at first the instructions, later whatever the provider's count shows.
  let uncounted = Math.ceil(JSON.stringify(instructions).length / 4)

  for (let taken = 0; ; taken++) {
    const cap = await capReached(job, host, taken)
    if (cap) return { type: 'failed', message: cap }
    const history = historyNow()
    const hasReplies = taken > 0 || job.messages.some(({ role }) => role === 'assistant')
    if (hasReplies && estimateTokens(history) + uncounted > window * fullAt) {
      return { type: 'context-full', message: `The conversation nearly fills the model's ${window} tokens.` }
    }

    const end = await callModel({ step: firstStep + taken, model, client, instructions, history }, reply, host, signal)
    if ('kind' in end) {
      if (end.kind !== 'overflow') return { type: 'failed', message: end.message }
      if (hasReplies || job.messages.length > 1) return { type: 'context-full', message: end.message }
      return { type: 'failed', message: `${end.message} Shorten the message, or pick a model with a larger context.` }
    }
    const estimate = estimateTokens(historyNow())
    const tokens = end.usage.inputTokens > 0 ? end.usage.inputTokens + end.usage.outputTokens : estimate + uncounted
    uncounted = tokens - estimate
    host.usage(end.usage, { tokens, window })

    if (end.reason === 'content-filter') {
      return { type: 'failed', message: "The provider's content filter stopped the reply. Reword the request." }
    }
    if (reply.pendingCalls().length === 0) {
      if (!reply.parts.some((part) => part.type === 'tool' || (part.type === 'text' && part.text.trim()))) {
        reply.add({ type: 'notice', step: firstStep + taken, text: 'The model answered with no text.' })
      }
      if (end.reason !== 'length') return { type: 'done' }
      const message = 'The reply was cut off at the length that the model can write. Ask it to go on.'
      return { type: tokens > window * fullAt ? 'context-full' : 'failed', message }
    }
    await runCalls(turn)
    if (turn.merges.size > 0) return { type: 'merge', branches: [...turn.merges] }
  }
}

async function capReached({ maxSteps, maxDollars }: ModelJob, host: HostCalls, steps: number): Promise<string | null> {
  if (steps >= maxSteps) {
    return `Stopped at the limit of ${maxSteps} steps a turn. Send a message to go on, or raise limits.stepsPerTurn in Settings.`
  }
  if (maxDollars !== null && ((await host.dollarsLeft()) ?? Infinity) <= 0) {
    return "Stopped at the session's spending limit. Raise limits.dollarsPerSession in Settings to go on."
  }
  return null
}
