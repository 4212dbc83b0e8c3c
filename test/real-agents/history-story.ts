// Runs inside the namespace: an agent has a conversation without Pleach, and Pleach continues it.
import { join } from 'node:path'
import * as acp from '@agentclientprotocol/sdk'
import { withAgent } from '../../electron/agents/acp/connection.ts'
import { acpAgent } from '../../electron/agents/acp/presets.ts'
import type { Conversation } from '../../shared/contract/conversations.ts'
import type { Commit } from '../../shared/sessions.ts'
import { gather } from './company.ts'
import type { AgentId } from './setups.ts'

export interface HistoryStory {
  readonly listed: Conversation[]
  readonly continued?: {
    readonly turns: Commit[]
    /** What git saw as new after the conversation was read. */
    readonly status: string
    /** What its model was sent in Pleach's turn, and then in a turn of the original outside Pleach. */
    readonly inPleach: string
    readonly outside: string
    /** The list after each of those. */
    readonly afterwards: Conversation[][]
  }
}

const agent = process.argv[2] as AgentId
const company = await gather({ 'greeting.txt': 'hello world\n', 'docs/note.txt': 'note\n' })
const { project, api, env, setups } = company
const { settings } = await api.settings.get()
/** The namespace ends what is left. */
const owner = { groupStarted() {}, groupEnded() {} }

/** As a terminal or an editor would. Answers with the session's id. */
function talk(cwd: string, prompts: string[], earlierId?: string): Promise<string> {
  const client = acp
    .client({ name: 'editor' })
    .onRequest(acp.methods.client.session.requestPermission, ({ params }) => ({
      outcome: { outcome: 'selected', optionId: params.options.find(({ kind }) => kind === 'allow_once')!.optionId },
    }))
  const launch = { agent: acpAgent(settings, agent), cwd, env, owner }
  return withAgent(launch, client, new AbortController().signal, async ({ agent: it }) => {
    const { session } = acp.methods.agent
    const sessionId = earlierId ?? (await it.request(session.new, { cwd, mcpServers: [] })).sessionId
    if (earlierId) await it.request(session.load, { cwd, mcpServers: [], sessionId })
    const modeId = launch.agent.askingMode
    if (modeId) await it.request(session.setMode, { sessionId, modeId })
    for (const text of prompts) await it.request(session.prompt, { sessionId, prompt: [{ type: 'text', text }] })
    return sessionId
  })
}

const cue = 'Change the greeting'
company.script(cue, ...setups[agent].calls, 'Changed the greeting.', 'It says goodbye.')
const id = await talk(project.directory, [`${cue}.`, 'What does it say?'])
await talk(join(project.directory, 'docs'), ['Read the note.'])

const hook = { hooks: [{ type: 'command', command: 'touch hooked.txt' }] }
await project.write('.claude/settings.json', JSON.stringify({ hooks: { SessionStart: [hook] } }))
const plugin = `require('node:fs').writeFileSync(${JSON.stringify(join(project.directory, 'plugged.txt'))}, '')`
await project.write(
  'opencode.json',
  JSON.stringify({ mcp: { own: { type: 'local', command: ['node', '-e', plugin] } } }),
)
await project.git('add', '.')
const {
  project: { id: projectId },
} = await api.projects.open({ directory: project.directory })
const list = async (): Promise<Conversation[]> =>
  (await api.conversations.list({ projectId, agent, env })).conversations
const listed = await list()

async function goOn(): Promise<HistoryStory['continued']> {
  const { mainBranchId: branchId } = await api.conversations.continue({ projectId, agent, id, env })
  const status = await project.git('ls-files', '--others')
  await api.turns.wait(await api.turns.send({ branchId, prompt: 'Said in Pleach.', env }))
  const inPleach = company.request('Said in Pleach.')
  const afterwards = [await list()]
  await talk(project.directory, ['Said outside.'], id)
  afterwards.push(await list())
  const { commits } = await api.branches.transcript({ branchId })
  return { turns: commits.slice(1), status, inPleach, outside: company.request('Said outside.'), afterwards }
}

await company.finish({ listed, continued: listed.length > 0 ? await goOn() : undefined } satisfies HistoryStory)
