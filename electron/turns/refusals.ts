import { answerForModel } from '../../shared/answers.ts'
import type { NoSandbox } from '../../shared/sandbox.ts'
import type { ApproveMode } from '../../shared/settings.ts'
import type { ApprovalRequest, UserQuestion } from '../agents/turn.ts'

export const stopped = 'The turn was stopped before the user answered.'

export const overtaken =
  'Not done: the user sent a message in place of an answer. Read it, and ask again if that still fits.'

export const notWhilePlanning =
  'Not run: plan mode is on, and this could change something. Use the tools that read, or a plain command that only reads.'

export const unheard =
  'Nobody can be asked, since this turn runs unattended. Take the most sensible course, and say in your reply what you assumed.'

/** What the model is told of the answer to its question or plan. */
export function answered(kind: UserQuestion['kind'], allowed: boolean, words: string | undefined): string {
  if (kind === 'question') return answerForModel(words ? 'words' : 'leftOpen', words)
  return allowed ? answerForModel('accepted') : answerForModel(words ? 'amended' : 'declined', words)
}

export function uncounted(model: string): string {
  return `The price of ${model} is not known, so the spending limit could not stop it. Enter its prices in Settings, or under "models" in settings.json; 0 stands for free.`
}

/** What the model is told of a Deny. */
export function declined({ kind, detail }: ApprovalRequest, reason: string | undefined): string {
  if (kind === 'price') return `You declined the model. ${uncounted(detail)}`
  const what = kind === 'host' ? `The user declined the connection to ${detail}` : 'The user declined this call'
  return reason
    ? `${what}, and said: ${reason}`
    : `${what}. Do not try it another way; ask what they would like instead.`
}

/** The refusal where nobody can be asked, with the narrowest way to allow such a call. */
export function unanswerable(request: ApprovalRequest, mode: ApproveMode, noSandbox: NoSandbox | null): string {
  const { kind, tool, detail, outside } = request
  const refusal = (need: string, wayOut: string): string =>
    `Refused: ${need} needs approval, and there is no terminal to ask on. ${wayOut}`
  const again = (wider: ApproveMode): string => `Run again with --approve ${wider} to allow it.`
  const onTerminal = 'Run again on a terminal to be asked, or with --approve all, which confines nothing.'

  if (kind === 'price') return refusal('a model of unknown price', uncounted(detail))
  if (kind === 'host')
    return refusal(`reaching ${detail}`, `Add it to the allowed hosts in the project's settings. ${onTerminal}`)
  if (kind === 'secret') return refusal(`reading ${detail}, which holds secrets,`, onTerminal)
  if (outside !== undefined) return refusal('leaving the sandbox', onTerminal)
  if (kind === 'edit') return refusal(tool, again('edits'))
  if (tool === 'merge_branches' || tool === 'sub_agent') return refusal(tool, again('auto'))
  if (tool === 'spawn_agent')
    return refusal('starting another agent', `Add the rule ${tool} in the project's settings. ${onTerminal}`)
  if (noSandbox)
    return refusal(tool, `No sandbox can start. ${noSandbox.problem} ${noSandbox.remedy} Until then: ${again('all')}`)
  if (kind === 'shell' && mode !== 'auto')
    return refusal(tool, 'Run again with --approve auto to allow it in the sandbox, or --approve all unconfined.')
  return refusal(tool, again('all'))
}
