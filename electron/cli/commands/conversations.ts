import type { Command } from 'commander'
import type { Conversation } from '../../../shared/contract/conversations.ts'
import { lines, table } from '../format.ts'
import type { Invocation } from '../invocation.ts'

export function addConversationCommands(program: Command, cli: Invocation): void {
  const { api, env } = cli
  const ofAgent = ['--agent <AGENT>', 'ask only this agent'] as const

  program
    .command('conversations')
    .description("list other agents' own conversations in the project, latest first")
    .option(...ofAgent)
    .action(async ({ agent }: { agent?: string }) => {
      const { project } = await cli.open()
      const { conversations, problems } = await api.conversations.list({ projectId: project.id, agent, env })
      for (const problem of problems) cli.warn(problem)
      cli.answer(conversations, table(conversations.map(rowOf)) || 'No conversations were found.')
    })

  program
    .command('continue <ID>')
    .description("start a session that goes on with another agent's conversation")
    .option(...ofAgent)
    .action(async (id: string, { agent }: { agent?: string }) => {
      const { project } = await cli.open()
      const session = await api.conversations.continue({ projectId: project.id, id, agent, env })
      const text = lines(
        `"${session.title}" is the session ${session.id}. Its earlier turns have no backups.`,
        `Go on with: pleach --session ${session.id} run PROMPT`,
      )
      cli.answer(session, text)
    })
}

function rowOf({ id, agent, updatedAt, title }: Conversation): string[] {
  return [id, agent, updatedAt === null ? '' : new Date(updatedAt).toISOString().slice(0, 10), title]
}
