import type { ToolPart } from '../../shared/messages.ts'
import type { Agent, EndedTurn, TurnOptions } from '../agent/harness.ts'
import { script } from '../support/model.ts'

/** The model runs each command in `auto`. Unless `options` says otherwise, the user denies whatever is asked. */
export function unasked(
  agent: Agent,
  commands: readonly (string | object)[],
  options: TurnOptions = {},
): Promise<EndedTurn> {
  const steps = commands.map((command) => ['shell', typeof command === 'string' ? { command } : command] as const)
  return agent.prompt(script(...steps), { approve: 'auto', answer: async () => 'deny', ...options })
}

export function failures({ calls }: { calls: ToolPart[] }): string[] {
  return calls.filter(({ status }) => status !== 'done').map(({ title, output }) => `${title}: ${output}`)
}

export const identity = '[user]\nname = Test\nemail = test@example.invalid\n'
