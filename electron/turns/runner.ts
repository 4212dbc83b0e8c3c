import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { TurnInput } from '../../shared/contract/turns.ts'
import { PleachError } from '../../shared/errors.ts'
import type { ApproveMode, Effort, Settings } from '../../shared/settings.ts'
import { acpAgent } from '../agents/acp/presets.ts'
import { effortsOf } from '../agents/providers/reasoning.ts'
import type { ModelAccess } from '../agents/turn.ts'
import { choicesOf } from '../graph/sessions.ts'
import type { Variables } from '../system/environment.ts'
import { quoteWord } from '../system/shell-words.ts'
import type { Uses } from './needs.ts'

/** Who will run a message, and how. It is settled when the message is sent, so that a mistake is refused at once. */
export interface Runner {
  readonly agent: string
  readonly command: string | readonly string[] | null
  readonly model: ModelAccess | null
  readonly approve: ApproveMode
  readonly env: Variables
  /** The message as the chat shows it. */
  readonly prompt: string
  /** What its slash command stands for, once its turn has begun. */
  readonly expansion?: string
}

export async function chooseRunner(
  needs: Uses<'db' | 'agents' | 'settings' | 'environment'>,
  input: TurnInput,
): Promise<Runner> {
  const { db, agents } = needs
  const [settings, env] = [needs.settings(), await needs.environment(input.env)]
  const branch = db.branches.get(input.branchId)
  const chosen = choicesOf(db, branch, settings, env)
  const prompt = input.command ? `!${input.command.map(quoteWord).join(' ')}` : input.prompt
  const command = input.command ?? (prompt.startsWith('!') ? prompt.slice(1).trim() : null)
  if (command === '' || (!prompt.trim() && input.images.length === 0)) {
    throw new PleachError('InvalidInputError', 'The message is empty. Write a prompt, or a shell command after "!".')
  }
  const agent = command ? 'command' : (input.agent ?? chosen.agent)
  if (!command && agent !== builtInAgent) {
    acpAgent(settings, agent)
    if (input.plan ?? db.branches.get(input.branchId).planning) {
      const message = `Pleach cannot keep ${agent} from writing, so plan mode is only for the agent "${builtInAgent}". Turn it off, and use ${agent}'s own mode.`
      throw new PleachError('InvalidInputError', message)
    }
  }
  const found = agent === builtInAgent ? await agents.model(input.model ?? chosen.model, env) : null
  const model = found && { ...found, effort: await effortFor(found, settings, input.effort, branch.effort) }
  return { agent, command, model, env, prompt, approve: input.approve ?? chosen.approve }
}

/** The branch's effort may date from another model, and then lapses. One that comes with the message must fit. */
async function effortFor(
  model: ModelAccess,
  settings: Settings,
  asked: Effort | undefined,
  kept: Effort | null | undefined,
): Promise<Effort | null> {
  const wanted = asked ?? kept
  if (!wanted) return null
  const offered = await effortsOf(model.id, settings, model)
  if (offered.includes(wanted)) return wanted
  if (!asked) return null
  const way =
    offered.length > 0
      ? `Choose one of ${offered.join(', ')}.`
      : 'Leave the effort out, or list those that it takes as its "efforts" under "models" in settings.json.'
  throw new PleachError('InvalidInputError', `${model.id} has no reasoning effort "${asked}". ${way}`)
}

const titleLength = 80

export function titleOf(prompt: string): string {
  const [line] = prompt.trim().split('\n', 1)
  const characters = Array.from(line?.slice(0, 4 * titleLength) || 'An image')
  return characters.length > titleLength ? `${characters.slice(0, titleLength - 1).join('')}…` : characters.join('')
}
