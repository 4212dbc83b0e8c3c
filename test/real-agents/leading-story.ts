// Runs inside the namespace: one agent leads another, and uses the rest of Pleach's tools.
import type { Commit } from '../../shared/sessions.ts'
import type { ApproveMode } from '../../shared/settings.ts'
import { gather } from './company.ts'
import type { AgentId, Setup } from './setups.ts'

export interface LeadingStory {
  /** The lead's chat, and the sub-agent's own turn. */
  readonly chat: Commit[]
  readonly subAgent: Commit | null
  /** After the merge, and after its revert. */
  readonly greetings: string[]
  /** The last that the lead's model was sent. */
  readonly request: string
  readonly sawImage: boolean
}

const lead = process.argv[2] as AgentId
const worker = lead === 'codex' ? 'claude' : 'codex'
const server = `require('node:http').createServer((_, it) => it.end('<title>Shop</title>Open')).listen(process.env.PLEACH_PORT)`
const company = await gather({ 'greeting.txt': 'hello world\n', 'server.cjs': server })
const { project, api, env, setups } = company

function callOf(agent: AgentId, tool: string, input: object = {}): Setup['calls'][number] {
  return { name: setups[agent].lentShell.name.replace(/shell$/, tool), arguments: input }
}

company.script('Say farewell', callOf(worker, 'shell', { command: 'echo goodbye >greeting.txt' }), 'Said goodbye.')
company.script(
  'Lead the work',
  callOf(lead, 'spawn_agent', { agent: worker, prompt: 'Say farewell.', label: 'farewell' }),
  callOf(lead, 'sub_agent', { action: 'diff', branch: 'farewell' }),
  callOf(lead, 'merge_branches', { branches: ['farewell'] }),
  'Merging.',
  callOf(lead, 'bisect', { command: 'grep -q hello greeting.txt' }),
  callOf(lead, 'shell', { command: 'node server.cjs &' }),
  callOf(lead, 'screenshot', { width: 320, height: 200 }),
  'All merged.',
  callOf(lead, 'check'),
  'Checked.',
)

const { session, branch } = await api.sessions.locate({ directory: project.directory })
const branchId = branch.id
await api.projects.saveSettings({
  projectId: session.projectId,
  settings: { checkCommand: 'cat greeting.txt', allow: ['spawn_agent'] },
})
/** Unattended, so that a turn fails if anything asks. */
async function ask(prompt: string, approve: ApproveMode): Promise<void> {
  await api.turns.wait(await api.turns.send({ branchId, prompt, agent: lead, approve, env, unattended: true }))
}

await ask('Lead the work.', 'auto')
const greetings = [await project.read('greeting.txt')]
const nodes = await api.sessions.graph({ sessionId: session.id })
const merge = nodes.find(({ kind }) => kind === 'merge')
if (merge) await api.operations.revert({ id: merge.id })
greetings.push(await project.read('greeting.txt'))
// No shell is lent in this mode.
await ask('Check it once more.', 'edits')

const worked = nodes.find(({ agent }) => agent === worker)
await company.finish({
  chat: (await api.branches.transcript({ branchId })).commits.slice(1),
  subAgent: worked ? await api.commits.get({ id: worked.id }) : null,
  greetings,
  request: company.request('Check it once more.'),
  sawImage: company.wasSent('/9j/'),
} satisfies LeadingStory)
