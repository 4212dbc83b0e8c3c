import type * as acp from '@agentclientprotocol/sdk'
import { compact, isPlainObject, uniq } from 'es-toolkit'
import { z } from 'zod'
import { answerForModel } from '../../../shared/answers.ts'
import { unlessAborted } from '../../system/abort.ts'
import { newId } from '../../system/ids.ts'
import type { UserAnswer, UserQuestion } from '../turn.ts'
import type { AcpTurn } from './current-turn.ts'

const Titled = z.object({ const: z.string(), title: z.string(), description: z.string().nullish() })
const Choices = z.object({
  enum: z.array(z.string()).nullish(),
  oneOf: z.array(Titled).nullish(),
  anyOf: z.array(Titled).nullish(),
})
const Field = Choices.extend({
  type: z.string(),
  title: z.string().nullish(),
  description: z.string().nullish(),
  items: Choices.optional(),
  minimum: z.number().nullish(),
  maximum: z.number().nullish(),
  _meta: z.object({ codex: z.object({ isSecret: z.boolean().nullish() }).optional() }).nullish(),
})
type Field = z.infer<typeof Field>
const Form = z.object({
  toolCallId: z.string().nullish(),
  requestedSchema: z.object({
    properties: z.record(z.string(), Field).default({}),
    required: z.array(z.string()).nullish(),
  }),
})

type Content = Record<string, acp.ElicitationContentValue>

/** Claude Code and Codex pair a choice with a field for an answer in the user's own words. */
const ownWordsSuffixes = ['_custom', '_note']
const yesOrNo = [
  { const: 'true', title: 'Yes' },
  { const: 'false', title: 'No' },
]

/** Puts an agent's form to the user, one field at a time, as the built-in agent's questions are. */
export async function onForm(
  turn: AcpTurn,
  asked: acp.CreateElicitationRequest,
): Promise<acp.CreateElicitationResponse> {
  const form = Form.safeParse(asked).data
  if (asked.mode !== 'form' || !form) return { action: 'decline' }
  const { properties, required } = form.requestedSchema
  const names = Object.keys(properties)
  const ownWordsFor = (name: string): string | undefined =>
    choicesOf(properties[name]!).length > 0
      ? ownWordsSuffixes.map((suffix) => name + suffix).find((each) => names.includes(each))
      : undefined
  const fields = Object.entries(properties).filter(([name]) => !names.some((other) => ownWordsFor(other) === name))
  let callId = form.toolCallId ?? `call_${newId()}`
  const content: Content = {}
  try {
    if (fields.length === 0) {
      const answer = await askField(turn, callId, asked.message, { name: 'yes', field: { type: 'boolean' } })
      return { action: answer?.yes ? 'accept' : 'decline' }
    }
    for (const [index, [name, field]] of fields.entries()) {
      const lead = index === 0 ? asked.message : ''
      const answer = await askField(turn, callId, lead, { name, field, ownWords: ownWordsFor(name) })
      if (!answer && required?.includes(name)) return { action: 'decline' }
      Object.assign(content, answer)
      callId = `call_${newId()}`
    }
  } catch (error) {
    if (turn.signal.aborted) return { action: 'cancel' }
    throw error
  }
  return Object.keys(content).length > 0 ? { action: 'accept', content } : { action: 'decline' }
}

/** The plan, if the agent asks to leave its plan mode with one. */
export function planIn({ kind, rawInput }: Partial<acp.ToolCallUpdate> = {}): string | null {
  const plan: unknown = kind === 'switch_mode' && isPlainObject(rawInput) && rawInput.plan
  return typeof plan === 'string' && plan.trim() ? plan : null
}

/** Null where nobody can be asked. */
export async function askAboutPlan(turn: AcpTurn, callId: string, plan: string): Promise<UserAnswer | null> {
  const show = turn.reply.takeOver(callId, { name: 'propose_plan', title: 'Plan', input: { plan } })
  const answer = await ask(turn, { callId, kind: 'plan', text: plan, choices: [] })
  show(answer?.text ?? '')
  return answer
}

interface Asked {
  readonly name: string
  readonly field: Field
  readonly ownWords?: string
}

/** Null if the user leaves it to the agent. */
async function askField(turn: AcpTurn, callId: string, lead: string, asked: Asked): Promise<Content | null> {
  const { name, field } = asked
  const choices = choicesOf(field)
  // Claude Code's title is a word from its question, as "Colour" for "Which colour?".
  const isSaid = [lead, field.description].some((text) =>
    text?.toLowerCase().includes(field.title?.toLowerCase() ?? ''),
  )
  const heading = uniq(compact([lead, !isSaid && field.title, field.description])).join('\n\n') || name
  const explained = choices.flatMap(({ title, description }) => (description ? `- **${title}**: ${description}` : []))
  const title = compact([heading, explained.join('\n')]).join('\n\n')
  const show = turn.reply.takeOver(callId, { name: 'ask_user', title, input: { question: heading } })
  const question = { callId, choices: choices.map((choice) => choice.title), multiple: field.type === 'array' }
  for (let text = title; ; text = `${title}\n\n${hintFor(field)}`) {
    const answer = await ask(turn, { ...question, kind: 'question', text })
    const content = answer?.allowed && answer.words ? contentOf(asked, answer.words.trim()) : null
    if (content === undefined) continue
    const isSecret = content && field._meta?.codex?.isSecret
    show(isSecret ? answerForModel('words', '(hidden)') : (answer?.text ?? 'Nobody could be asked.'))
    return content
  }
}

function ask({ host, signal }: AcpTurn, question: UserQuestion): Promise<UserAnswer | null> {
  return unlessAborted(host.askForAgent(question), signal)
}

function choicesOf(field: Field): z.infer<typeof Titled>[] {
  if (field.type === 'boolean') return yesOrNo
  const { oneOf, anyOf, enum: plain } = field.items ?? field
  return oneOf ?? anyOf ?? plain?.map((value) => ({ const: value, title: value })) ?? []
}

function hintFor({ type, minimum, maximum }: Field): string {
  if (type !== 'number' && type !== 'integer') return 'The agent takes only the choices that it lists.'
  const range = [typeof minimum === 'number' && ` from ${minimum}`, typeof maximum === 'number' && ` up to ${maximum}`]
  return `The agent needs a ${type === 'integer' ? 'whole ' : ''}number${compact(range).join('')}.`
}

/** Undefined for words that the field cannot take. */
function contentOf({ name, field, ownWords }: Asked, words: string): Content | undefined {
  const { type, minimum, maximum } = field
  if (type === 'number' || type === 'integer') {
    const number = Number(words)
    const fits = (type === 'number' ? Number.isFinite : Number.isInteger)(number)
    return fits && number >= (minimum ?? number) && number <= (maximum ?? number) ? { [name]: number } : undefined
  }
  const choices = choicesOf(field)
  const valueOf = (typed: string): string | undefined =>
    choices.find(({ title }) => title.toLowerCase() === typed.trim().toLowerCase())?.const
  if (type === 'array') {
    const pieces = valueOf(words) === undefined ? words.split(words.includes('\n') ? '\n' : ',') : [words]
    const rest = pieces.filter((piece) => valueOf(piece) === undefined).join(',')
    const picked = { [name]: uniq(pieces.flatMap((piece) => valueOf(piece) ?? [])) }
    return rest === '' ? picked : ownWords === undefined ? undefined : { ...picked, [ownWords]: rest.trim() }
  }
  if (choices.length === 0) return { [name]: words }
  const value = valueOf(words)
  if (value !== undefined) return { [name]: type === 'boolean' ? value === 'true' : value }
  const other = valueOf('None of the above')
  return ownWords === undefined ? undefined : { ...(other !== undefined && { [name]: other }), [ownWords]: words }
}
