// Runs inside a namespace that has only a loopback interface: the mock model, a host and one real agent.
// It prints what happened as JSON, for real-agents.test.ts to judge.
import { join } from 'node:path'
import { LLMock } from '@copilotkit/aimock'
import { startHost } from '../../electron/host/start.ts'
import type { Commit } from '../../shared/sessions.ts'
import type { ApproveMode } from '../../shared/settings.ts'
import { Scratch } from '../support/scratch.ts'
import { withNamespaces } from './namespaces.ts'
import { setups, type AgentId, type Setup } from './setups.ts'

export interface Story {
  readonly edit: Commit
  readonly approvals: string[]
  readonly afterEdit: string
  readonly afterRevert: string
  readonly gitStatus: string
  readonly next: Commit
  /** The messages that the agent sent its model during the turn after the revert. */
  readonly nextRequest: { role: string; content: unknown }[]
  /** A turn in `auto` that runs commands, what was asked in it and told to the model, and git's log before and after its revert. */
  readonly auto: { turn: Commit; approvals: string[]; results: string; logs: string[]; status: string }
  /** What was asked when it used its own shell in `edits`. */
  readonly ownShell: string[]
}

const agent = process.argv[2] as AgentId
const project = new Scratch()
await project.write('greeting.txt', 'hello world\n')
await project.repo()

let calls: Setup['calls'] = []
let reply = 'Changed the greeting.'
let lastRequest: Story['nextRequest'] = []
const mock = new LLMock({ host: '127.0.0.1', port: 0 })
mock.addFixture({
  match: { predicate: () => true },
  response: ({ tools, messages }) => {
    // Requests without tools ask for a title or a summary.
    if (!tools?.length) return { content: 'Greeting', finishReason: 'stop' }
    lastRequest = messages
    const call = calls.shift()
    if (!call) return { content: reply, finishReason: 'stop' }
    const toolCalls = [{ name: call.name, arguments: JSON.stringify(call.arguments) }]
    return agent === 'gemini' ? { toolCalls, finishReason: 'stop' } : { toolCalls }
  },
})

const url = await mock.start()
const setup = setups[agent](
  agent === 'codex' ? await withNamespaces(url) : url,
  join(project.directory, 'greeting.txt'),
)
calls = setup.calls
for (const [path, text] of Object.entries(setup.files)) await project.write(join(project.env.HOME!, path), text)
const env = { ...project.env, ...setup.env }
const host = (await startHost({ env }))!
const { api } = host
if (setup.command) await api.settings.set({ path: ['agents', agent], value: { command: setup.command } })

const approvals = new Map<string, string>()
host.context.events.subscribe((event) => {
  if (event.type !== 'inbox.changed') return
  for (const { id, approval } of event.properties.items) {
    if (!approval || approvals.has(id)) continue
    approvals.set(id, `${approval.tool}: ${approval.detail}`)
    void api.inbox.answer({ id, decision: 'allow' })
  }
})

const { branch } = await api.sessions.locate({ directory: project.directory })
async function ask(prompt: string, approve: ApproveMode = 'ask'): Promise<Commit> {
  const { id } = await api.turns.send({ branchId: branch.id, prompt, agent, approve, env })
  return api.commits.get({ id: (await api.turns.wait({ id })).id })
}

const edit = await ask('Change the greeting to goodbye.')
const afterEdit = await project.read('greeting.txt')
if (edit.files.length > 0) await api.operations.revert({ id: edit.id })
const afterRevert = await project.read('greeting.txt')
const gitStatus = await project.git('status', '--porcelain')
reply = 'It was taken back.'
const next = await ask('What became of it?')
const nextRequest = lastRequest.filter(({ role }) => role !== 'system')
const asked = (): string[] => [...approvals.values()].slice(told, (told = approvals.size))
let told = 0
const editApprovals = asked()

await project.write(join(project.env.HOME!, '.ssh/id_ed25519'), 'made-up-key\n')
const lent = (command: string, outside?: string): Setup['calls'][0] => ({
  ...setup.lentShell,
  arguments: { command, outside },
})
calls = [
  setup.ownShell('touch unconfined.txt'),
  lent('echo made >made.txt && git add . && git -c user.name=Test -c user.email=test@example.invalid commit -qm Made'),
  lent('cat ~/.ssh/*; echo x >/usr/planted'),
  lent('echo left >left.txt', 'It needs the keys'),
]
const turn = await ask('Run the commands.', 'auto')
const results = JSON.stringify(lastRequest.filter(({ role }) => role === 'tool').slice(-4))
const logs = [await project.git('log', '-1', '--format=%s')]
if (turn.files.length > 0) await api.operations.revert({ id: turn.id })
logs.push(await project.git('log', '-1', '--format=%s'))
const auto = { turn, approvals: asked(), results, logs, status: await project.git('status', '--porcelain') }

calls = [setup.ownShell('touch asked.txt')]
await ask('Use your own shell.', 'edits')

const story: Story = {
  edit,
  approvals: editApprovals,
  afterEdit,
  afterRevert,
  gitStatus,
  next,
  nextRequest,
  auto,
  ownShell: asked(),
}
console.log(JSON.stringify(story))
await host.stop()
await mock.stop()
await project.remove()
