import { resolve } from 'node:path'
import type * as acp from '@agentclientprotocol/sdk'
import { attempt } from 'es-toolkit'
import { z } from 'zod'
import { unlessAborted } from '../../system/abort.ts'
import { isWithin } from '../../system/paths.ts'
import { isPlainEdit } from '../approval-rules.ts'
import { realPathOf, workspacePath } from '../builtin/tools/paths.ts'
import type { Turn } from '../protocol.ts'
import { maskSecrets } from '../secrets.ts'
import type { AcpJob, ApprovalRequest } from '../turn.ts'
import type { AcpTurn } from './current-turn.ts'
import { askAboutPlan, planIn } from './questions.ts'
import { editKinds, outputOf, pathsOf } from './updates.ts'

const ShellInput = z.object({ command: z.string() })

export async function onPermission(
  turn: AcpTurn,
  asked: acp.RequestPermissionRequest,
): Promise<acp.RequestPermissionResponse> {
  turn.echoes.delete(asked.toolCall.toolCallId)
  // Claude Code has the plan in its call, and not always in its request.
  const proposed = planIn(turn.reply.knownOf(asked.toolCall.toolCallId))
  const call = turn.reply.call(asked.toolCall)
  if (readsSavedOutput(call, turn)) return { outcome: toOutcome(asked.options, true) }
  const approve = (request: ApprovalRequest): Promise<string | null> =>
    unlessAborted(turn.host.approve(request), turn.signal)
  try {
    const plan = planIn(call) ?? proposed
    const answer = plan === null ? null : await askAboutPlan(turn, call.toolCallId, plan)
    if (answer && !answer.allowed) turn.declinedPlans.add(call.toolCallId)
    if (answer?.words) turn.followUps.push(answer.text)
    if (answer) return { outcome: toOutcome(asked.options, answer.allowed) }
    const request = await toApprovalRequest(call, turn)
    const files = await secretsAskedFor(call, request, turn)
    const secret = { ...request, kind: 'secret', detail: files.join(', '), sandboxed: false } as const
    const refusal =
      (files.length > 0 ? await approve(secret) : null) ??
      (await approve({ ...request, detail: maskSecrets(request.detail, turn.secretWatch.keys) }))
    if (refusal !== null) turn.reply.call({ toolCallId: call.toolCallId }, refusal)
    return { outcome: toOutcome(asked.options, refusal === null) }
  } catch (error) {
    // A stop ends the wait, and the protocol wants this answer to each open request then.
    if (turn.signal.aborted) return { outcome: { outcome: 'cancelled' } }
    throw error
  }
}

/** An agent's request for permission, in the terms of Pleach's approval modes and rules. */
async function toApprovalRequest(
  call: acp.ToolCallUpdate,
  place: Pick<Turn<AcpJob>, 'root' | 'cwd' | 'host' | 'job'>,
): Promise<ApprovalRequest> {
  const title = call.title ?? call.name ?? 'A tool call'
  const about = { callId: call.toolCallId, title }
  // Gemini CLI sends no input, and has the whole line as the title. Another agent's title may be a mere description.
  const shell = ShellInput.safeParse(call.rawInput ?? (place.job.agent.id === 'gemini' && { command: call.title }))
  if (call.kind === 'execute' && shell.success) {
    return { ...about, tool: 'shell', kind: 'shell', detail: shell.data.command }
  }
  const detail = outputOf(call) || JSON.stringify(call.rawInput ?? {}, null, 2)
  const paths = realPathsOf(call, place.cwd)
  const isCovered = (path: string): boolean =>
    isWithin(place.root, path) && isPlainEdit(workspacePath(place.root, path))
  const covered = paths.length > 0 && paths.every(isCovered)
  // "Allow edits" covers the workspace only, so an edit elsewhere, or one that names no path, is asked about.
  if (editKinds.includes(call.kind ?? 'other') && covered) {
    const { runsLater, unsaved } = await place.host.guardsOn(paths)
    if (!runsLater && !unsaved) return { ...about, tool: 'edit', kind: 'edit', detail }
  }
  // A rule made of the kind alone would allow every later call of that kind, whatever it did.
  return { ...about, tool: title, kind: 'other', detail }
}

/** Whether a call only reads what Pleach saved of a command's output, which lies outside the workspace. */
function readsSavedOutput(call: acp.ToolCallUpdate, { cwd, outputs }: Pick<Turn<AcpJob>, 'cwd' | 'outputs'>): boolean {
  const paths = realPathsOf(call, cwd)
  return call.kind === 'read' && paths.length > 0 && paths.every((path) => isWithin(realPathOf(outputs), path))
}

/** A link is followed even where its target does not exist yet. None if one of them cannot be followed. */
function realPathsOf(call: acp.ToolCallUpdate, cwd: string): string[] {
  return attempt(() => pathsOf(call).map((path) => realPathOf(resolve(cwd, path))))[1] ?? []
}

/** The secret files that a call would read. Any other kind of call than these two is asked about anyway. */
async function secretsAskedFor(
  call: acp.ToolCallUpdate,
  { kind, detail }: ApprovalRequest,
  { cwd, secretWatch }: Pick<Turn<AcpJob>, 'cwd' | 'secretWatch'>,
): Promise<string[]> {
  if (kind === 'shell') return secretWatch.namedIn(detail, cwd)
  return kind === 'edit' ? secretWatch.among(pathsOf(call).map((path) => resolve(cwd, path))) : []
}

/** Pleach keeps the "always" rules, so the agent is told "once" and asks again next time. */
function toOutcome(options: readonly acp.PermissionOption[], allowed: boolean): acp.RequestPermissionOutcome {
  const kinds = allowed ? ['allow_once', 'allow_always'] : ['reject_once', 'reject_always']
  const [option] = kinds.flatMap((wanted) => options.filter(({ kind }) => kind === wanted))
  return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' }
}
