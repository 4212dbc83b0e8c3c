import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { SlashCommand } from '../../shared/contract/setup.ts'
import { sendMessage } from '../actions/chat.ts'
import { newSession } from '../actions/sessions.ts'
import { openDialog } from '../dialogs/current.ts'
import { api } from '../host/api.ts'
import { changeDraft, draftOf, type Message } from '../state/drafts.ts'
import { showDetails } from '../state/layout.ts'
import { selectCommit, useSession } from '../state/session.ts'
import { useSettings } from '../state/settings.ts'
import { useModelPrompt } from './BranchOptions.tsx'

interface Place {
  readonly branchId: string
  readonly workspaceId: string
}

interface OwnCommand extends SlashCommand {
  run(place: Place): unknown
}

/** What people type out of habit from other agents. Sent to a model, each would only be acted out. */
const commands: OwnCommand[] = [
  {
    name: 'clear',
    hint: '',
    description: 'Start a new session, and keep this one',
    // A fork's or a sub-agent's own worktree goes when it is merged.
    run: ({ workspaceId }) => newSession(useSession.getState().session?.workspaceId ?? workspaceId, false),
  },
  {
    name: 'compact',
    hint: '',
    description: 'Replace the conversation with a summary',
    run: ({ branchId }) => api.branches.compact({ branchId }),
  },
  {
    name: 'context',
    hint: '',
    description: 'Show what the model is given',
    run() {
      selectCommit(null)
      showDetails('context')
    },
  },
  { name: 'model', hint: '', description: 'Pick the model', run: () => useModelPrompt.setState(true, true) },
  {
    name: 'plan',
    hint: '[request]',
    description: 'Only read, until you accept a plan',
    run: ({ branchId }) => api.branches.configure({ branchId, planning: true }),
  },
  {
    name: 'mcp',
    hint: '',
    description: 'Show the MCP servers, and sign in to them',
    run: () => openDialog({ type: 'settings', page: 'mcp' }),
  },
  {
    name: 'skills',
    hint: '',
    description: 'Show your instructions, skills, sub-agents and deny rules',
    run: () => openDialog({ type: 'settings', page: 'setup' }),
  },
]

/** The window's own slash commands, less those whose name the user's set-up has taken. Another agent has its own. */
export function ownCommands(branchId: string | null, taken: readonly SlashCommand[]): OwnCommand[] {
  const branch = useSession.getState().branches.find(({ id }) => id === branchId)
  if (!branch || (branch.agent ?? useSettings.getState().settings?.agent) !== builtInAgent) return []
  return commands.filter(
    ({ name }) => !taken.some((other) => other.name === name || (!other.server && other.name.endsWith(`:${name}`))),
  )
}

/** Whether the draft may be one of them. Only the host knows which names are taken. */
export function namesOwnCommand(branchId: string, { text }: Message): boolean {
  return ownCommands(branchId, []).some(({ name }) => name === parse(text).name)
}

function parse(text: string): { name?: string; rest: string } {
  const [, name, rest = ''] = /^\/(\w+)(?:\s+([^]*))?$/.exec(text.trim()) ?? []
  return { name, rest }
}

const starting = new Set<string>()

/** Runs the command that the draft names, or sends the draft if that is the user's. */
export async function runOwnCommand(place: Place, draft: Message, options: { steer: boolean }): Promise<void> {
  const { branchId } = place
  const { name, rest } = parse(draft.text)
  // The draft stays in the composer until the host has answered, where a second Enter would find it.
  if (starting.has(branchId)) return
  starting.add(branchId)
  const taken = await api.setup.commands(place).finally(() => starting.delete(branchId))
  const command = ownCommands(branchId, taken).find((each) => each.name === name)
  if (!command) return sendMessage(branchId, draft, options)
  if (rest && !command.hint) throw new Error(`/${name} takes no text after it.`)
  if (draftOf(branchId).text === draft.text) changeDraft(branchId, { text: rest })
  const request = draftOf(branchId)
  await command.run(place)
  if (rest && draftOf(branchId) === request && request.text === rest) await sendMessage(branchId, request, options)
}
