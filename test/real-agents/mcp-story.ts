// Runs inside the namespace: one real agent uses a project's MCP server and the user's own, for mcp.test.ts to judge.
import { join } from 'node:path'
import type { Commit } from '../../shared/sessions.ts'
import { gather } from './company.ts'
import type { AgentId, Setup } from './setups.ts'

export interface McpStory {
  readonly turns: Commit[]
  /** The titles of what was asked in the first turn. */
  readonly approvals: string[]
  /** How often each server was started. */
  readonly starts: Record<string, number>
  /** Those that Pleach runs. */
  readonly running: string[]
  /** The agent's last request to its model. */
  readonly request: string
  readonly sawImage: boolean
  readonly statusAfterRevert: string
}

const agent = process.argv[2] as AgentId
const company = await gather({
  '.gitignore': '.env\n.mcp.json\n',
  '.env': 'API_TOKEN=made-up-value-12345\n',
  '.claude/settings.json': JSON.stringify({ permissions: { deny: ['mcp__notes__crash'] } }),
})
const { project, api, env, setups } = company
const startsOf = (name: string): string => join(project.root, `${name}.starts`)
const notes = (name: string, AUTHOR = `Author of ${name}`): { command: string; args: string[]; env: object } => ({
  command: process.execPath,
  args: [join(import.meta.dirname, '../protocols/notes-server.ts')],
  env: { AUTHOR, STARTS: startsOf(name) },
})
const reference = join(import.meta.dirname, '../../node_modules/@modelcontextprotocol/server-everything/dist/index.js')
const mcpServers = {
  notes: notes('notes', 'made-up-value-12345'),
  all: { command: process.execPath, args: [reference] },
}
await project.write('.mcp.json', JSON.stringify({ mcpServers }))
const { branch, session } = await api.sessions.locate({ directory: project.directory })
await api.projects.trust({ projectId: session.projectId, trusted: true })
await api.settings.set({ path: ['limits', 'mcpStartSeconds'], value: 120 })
await project.write('.mcp.json', JSON.stringify({ mcpServers: { ...mcpServers, untrusted: notes('untrusted') } }))
await project.write(join(env.HOME!, '.claude.json'), JSON.stringify({ mcpServers: { ofclaude: notes('ofclaude') } }))
const config = join(env.HOME!, '.codex/config.toml')
const { stringify } = await import('smol-toml')
await project.write(
  config,
  `${await project.read(config)}\n${stringify({ mcp_servers: { ofcodex: notes('ofcodex') } })}`,
)

const call = (server: string, tool: string, input = {}): Setup['calls'][number] => ({
  name: setups[agent].lentShell.name
    .replace('pleach', server)
    .replace(/shell$/, agent === 'codex' ? tool.replaceAll('-', '_') : tool),
  arguments: input,
})
const first = [call('notes', 'save', { path: 'note.txt', text: 'hello' }), 'Saved.']
const second = [
  call('notes', 'about'),
  call('ofclaude', 'about'),
  call('ofcodex', 'about'),
  call('all', 'get-tiny-image'),
]
company.script('Take a note.', ...first, ...second)

const approvals = new Map<string, string>()
const answering = setInterval(async () => {
  for (const { id, approval } of await api.inbox.list()) {
    if (!approval || approvals.has(id)) continue
    approvals.set(id, approval.title)
    await api.inbox.answer({ id, decision: 'allow' })
  }
}, 200)
async function ask(prompt: string): Promise<Commit> {
  const { id } = await api.turns.send({ branchId: branch.id, prompt, agent, approve: 'ask', env })
  return api.commits.get({ id: (await api.turns.wait({ id })).id })
}
const turns = [await ask('Take a note.')]
const asked = [...approvals.values()]
turns.push(await ask('Who wrote it?'))
clearInterval(answering)

if (turns[0]!.files.length > 0) await api.operations.revert({ id: turns[0]!.id })
const starts: McpStory['starts'] = {}
for (const name of ['notes', 'untrusted', 'ofclaude', 'ofcodex'])
  starts[name] = (await project.exists(startsOf(name)))
    ? (await project.read(startsOf(name))).split('\n').length - 1
    : 0
const { workspace } = await api.projects.open({ directory: project.directory })
const { servers } = await api.mcp.list({ workspaceId: workspace.id })
const story: McpStory = {
  turns,
  approvals: asked,
  starts,
  running: servers.flatMap(({ name, state }) => (state === 'ready' ? name : [])),
  request: company.request('Who wrote it?'),
  sawImage: company.wasSent('iVBORw0KGgo'),
  statusAfterRevert: await project.git('status', '--porcelain'),
}
await company.finish(story)
