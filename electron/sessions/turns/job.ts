import type { TurnInput } from '../../../shared/contract/turns.ts'
import { PleachError } from '../../../shared/errors.ts'
import type { ApproveMode } from '../../../shared/settings.ts'
import { builtInAgent } from '../../../shared/built-in-agent.ts'
import { acpCommand } from '../../agents/acp/presets.ts'
import type { ModelAccess, TurnRequest } from '../../agents/turn.ts'
import { branchesOf, type BranchRecord } from '../../db/branches.ts'
import type { CommitRecord } from '../../db/commits.ts'
import { getProject } from '../../db/projects.ts'
import { withoutGitLocation } from '../../git/run.ts'
import type { SessionsContext } from '../context.ts'
import { briefAcpAgent, messagesAt } from '../conversation/messages.ts'
import { projectIdOf } from '../views.ts'
import { quoteWord } from '../../system/shell-words.ts'

/** Who will run a message, and how. It is settled when the message is sent, so that a mistake is refused at once. */
export interface Runner {
  readonly agent: string
  readonly command: string | readonly string[] | null
  readonly model: ModelAccess | null
  readonly approve: ApproveMode
  readonly env: Record<string, string>
  /** The message as the chat shows it. */
  readonly prompt: string
}

export async function environmentOf(
  ctx: SessionsContext,
  env: Record<string, string> | undefined,
): Promise<Record<string, string>> {
  return withoutGitLocation(env ?? (await ctx.environment()))
}

export async function chooseRunner(ctx: SessionsContext, branch: BranchRecord, input: TurnInput): Promise<Runner> {
  const settings = ctx.settings()
  const env = await environmentOf(ctx, input.env)
  const prompt = input.command ? `!${input.command.map(quoteWord).join(' ')}` : input.prompt
  const command = input.command ?? (prompt.startsWith('!') ? prompt.slice(1).trim() : null)
  if (command === '' || (!prompt.trim() && input.images.length === 0)) {
    throw new PleachError('InvalidInputError', 'The message is empty. Write a prompt, or a shell command after "!".')
  }
  const agent = command ? 'command' : (input.agent ?? branch.agent ?? settings.agent)
  if (!command && agent !== builtInAgent) acpCommand(settings, agent)
  const model = agent === builtInAgent ? await ctx.agents.model(input.model ?? branch.model, env) : null
  return { agent, command, model, env, prompt, approve: input.approve ?? branch.approve ?? settings.approve }
}

const titleLength = 80

export function titleOf(prompt: string): string {
  const characters = Array.from(
    prompt
      .trim()
      .split('\n', 1)[0]
      ?.slice(0, 4 * titleLength) || 'An image',
  )
  return characters.length > titleLength ? `${characters.slice(0, titleLength - 1).join('')}…` : characters.join('')
}

/** What all of a session's branches together may still spend; null without a cap. */
export function dollarsLeft(ctx: SessionsContext, sessionId: string): number | null {
  const cap = ctx.settings().limits.dollarsPerSession
  return cap === null
    ? null
    : branchesOf(ctx.db, sessionId).reduce((left, { usage }) => left - (usage.dollars ?? 0), cap)
}

export function jobFor(
  ctx: SessionsContext,
  branch: BranchRecord,
  commit: CommitRecord,
  runner: Runner,
  input: TurnInput,
): TurnRequest['job'] {
  if (runner.command) return { type: 'command', command: runner.command }
  const { trusted } = getProject(ctx.db, projectIdOf(ctx, branch))
  if (!runner.model) {
    return {
      type: 'acp',
      agent: runner.agent,
      prompt: runner.prompt,
      images: input.images,
      mode: branch.mode,
      trusted,
      ...briefAcpAgent(ctx, branch, commit),
    }
  }
  const { limits, subAgents } = ctx.settings()
  const maxDollars = dollarsLeft(ctx, branch.sessionId)
  if (maxDollars !== null && maxDollars <= 0) {
    throw new PleachError(
      'LimitExceededError',
      `This session has reached its spending cap of $${limits.dollarsPerSession}. Raise limits.dollarsPerSession or start a new session.`,
    )
  }
  return {
    type: 'model',
    model: runner.model,
    messages: messagesAt(ctx, commit.id).map(({ message }) => message),
    maxSteps: limits.stepsPerTurn,
    maxDollars,
    canSpawn: branch.depth < subAgents.depth,
    trusted,
  }
}
