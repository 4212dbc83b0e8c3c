import { join } from 'node:path'
import type { TurnInput } from '../../shared/contract/turns.ts'
import type { TurnResult } from '../../shared/sessions.ts'
import type { TestProject } from '../support/project.ts'
import type { AgentAction, Heard } from './scripted-agent.ts'

export const agent = 'scripted'
export const program = [process.execPath, join(import.meta.dirname, 'scripted-agent.ts')]
export const prompt = (...steps: AgentAction[]): string => `do: ${JSON.stringify(steps)}`
export const say = (text: string): AgentAction => ({
  update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } },
})

export async function install(project: TestProject, ...flags: string[]): Promise<void> {
  await project.api.settings.set({ path: ['agents', agent], value: { command: [...program, ...flags] } })
}

export function ask(project: TestProject, steps: AgentAction[], options: Partial<TurnInput> = {}): Promise<TurnResult> {
  return project.run(prompt(...steps), { agent, ...options })
}

export async function heard(project: TestProject, method: string): Promise<Heard['params'][]> {
  const file = join(project.env.HOME!, 'scripted-agent', 'requests')
  const lines = (await project.exists(file)) ? (await project.read(file)).split('\n').filter(Boolean) : []
  return lines.map((line) => JSON.parse(line) as Heard).flatMap((line) => (line.method === method ? [line.params] : []))
}

export const lastPrompt = async (project: TestProject): Promise<string> =>
  JSON.stringify((await heard(project, 'session/prompt')).at(-1)?.prompt)
