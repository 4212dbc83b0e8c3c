import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { TurnInput } from '../../shared/contract/turns.ts'
import { PleachError } from '../../shared/errors.ts'
import type { ApproveMode } from '../../shared/settings.ts'
import { acpAgent } from '../agents/acp/presets.ts'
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
}

export async function chooseRunner(
  needs: Uses<'db' | 'agents' | 'settings' | 'environment'>,
  input: TurnInput,
): Promise<Runner> {
  const { db, agents } = needs
  const [settings, env] = [needs.settings(), await needs.environment(input.env)]
  const chosen = choicesOf(db, db.branches.get(input.branchId), settings, env)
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
    if (input.model) {
      const message = `${agent} chooses its own model, so it cannot be given ${input.model}. Leave the model out, or use the agent "${builtInAgent}".`
      throw new PleachError('InvalidInputError', message)
    }
  }
  const model = agent === builtInAgent ? await agents.model(input.model ?? chosen.model, env) : null
  return { agent, command, model, env, prompt, approve: input.approve ?? chosen.approve }
}

const titleLength = 80

export function titleOf(prompt: string): string {
  const [line] = prompt.trim().split('\n', 1)
  const characters = Array.from(line?.slice(0, 4 * titleLength) || 'An image')
  return characters.length > titleLength ? `${characters.slice(0, titleLength - 1).join('')}…` : characters.join('')
}
