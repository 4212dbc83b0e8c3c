import type { Command } from 'commander'
import { setupHeadings, type SetupItem } from '../../../shared/setup-items.ts'
import { lines } from '../format.ts'
import type { Invocation } from '../invocation.ts'

export function addSetupCommand(program: Command, cli: Invocation): void {
  program
    .command('setup')
    .description('list the instructions, skills, slash commands, sub-agents and deny rules that the agent is given')
    .action(async () => {
      const { workspace, subfolder } = await cli.open()
      const items = await cli.api.setup.list({ workspaceId: workspace.id, subfolder, env: cli.env })
      const sections = setupHeadings(items).flatMap(([heading, members]) => [heading, ...members.flatMap(describe)])
      cli.answer(items, lines(sections) || 'No set-up was found.')
    })
}

function describe({ kind, name, file, note }: SetupItem): string[] {
  const label = name === file ? name : `${kind === 'command' ? '/' : ''}${name}  (${file})`
  return [`  ${label}`, note && `    ${note}`]
}
