// One real agent's life on a branch: what it offers, shows, leaves running, forgets and spends.
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { compact } from 'es-toolkit'
import type { AgentOffer } from '../../shared/contract/agents.ts'
import type { TurnInput } from '../../shared/contract/turns.ts'
import type { Commit } from '../../shared/sessions.ts'
import { gather } from './company.ts'
import { habits } from './habits.ts'
import type { AgentId } from './setups.ts'

export interface LifeStory {
  /** Before the first turn: by default, and with a model chosen. */
  readonly offers: AgentOffer[]
  readonly work: Commit
  /** What the provider was asked for: as chosen, with `--model`, and after that. */
  readonly models: string[]
  /** From sending each of some later messages to the model's hearing it. */
  readonly startsMs: number[]
  /** What runs in the background after later turns, and once that was stopped. */
  readonly left: string[][]
  readonly planning: { turn: Commit; asked: string[]; heard: string; options: Record<string, string> }
  readonly afterRewind: string
  readonly command: Commit
  /** Of a turn of one request: in the same process, and in one that resumed the session. */
  readonly dollars: (number | null)[]
  readonly capped: Commit[]
}

const agent = process.argv[2] as AgentId
const own = habits[agent]
const company = await gather({ 'greeting.txt': 'hello world\n' })
const { project, api, env, heard } = company
const setup = company.setups[agent]
const pixel = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='
const image = join(project.directory, 'pixel.png')
await writeFile(image, Buffer.from(pixel, 'base64'))
const branchId = (await api.sessions.locate({ directory: project.directory })).branch.id

async function ask(prompt: string, more: Partial<TurnInput> = {}): Promise<Commit> {
  const { id } = await api.turns.send({ branchId, prompt, approve: 'all', env, ...more })
  return api.commits.get({ id: (await api.turns.wait({ id })).id })
}
const running = async (): Promise<string[]> => (await api.processes.list()).map(({ command }) => command)

await api.branches.configure({ branchId, agent })
const offers = [await api.agents.offer({ branchId })]
await api.branches.configure({ branchId, options: { model: own.models[0] } })
offers.push(await api.agents.offer({ branchId }))
const defaults = Object.fromEntries(offers[1]!.options.map(({ id, current }) => [id, current]))

const printing = setup.ownShell('echo one; sleep 1; echo two')
company.queue(...compact([own.todo, own.look(image), printing, ...setup.calls, own.patch, own.serve]))
const work = await ask('Do the first work.')
const models = [heard.at(-1)!.model]

const startsMs: number[] = []
let later = work
for (const word of ['alpha', 'beta', 'gamma', 'delta', 'omega']) {
  const sentAt = performance.now()
  later = await ask(`Remember ${word}.`)
  startsMs.push(Math.round(heard.find(({ at }) => at > sentAt)!.at - sentAt))
}
const left = [await running()]
for (const { id } of await api.processes.list()) await api.processes.stop({ id })
left.push(await running())

await ask('With another model.', { model: own.models[1] })
models.push(heard.at(-1)!.model)
await ask('With the first again.')
models.push(heard.at(-1)!.model)

await api.branches.configure({ branchId, options: own.planning })
company.queue(...compact([own.ask, own.propose]))
const asked: string[] = []
const underWay = ask('Plan it.')
while (!(await Promise.race([underWay, delay(100)]))) {
  for (const { id, approval } of await api.inbox.list()) {
    if (!approval) continue
    asked.push(`${approval.kind} ${approval.choices?.join()}: ${approval.detail}`)
    if (approval.kind === 'question') await api.inbox.reply({ id, text: 'Mauve' })
    else await api.inbox.answer({ id, decision: 'allow' })
  }
}
const planned = await underWay
const now = (await api.agents.offer({ branchId })).options.map(({ id, current }) => [id, current])
const planning = {
  turn: planned,
  asked,
  heard: heard.at(-1)!.messages,
  options: Object.fromEntries(now),
}
await api.branches.configure({ branchId, options: defaults })

await api.operations.rewind({ id: work.id, branchId })
await ask('What do you know?')
const afterRewind = heard.at(-1)!.messages

await ask('Go on.')
const resumed = await ask('Go on in a new process.', { env: { ...env, ANOTHER: 'variable' } })
const dollars = [later.usage.dollars, resumed.usage.dollars]
const byHand = await ask('!touch by-command.txt')
await api.operations.revert({ id: byHand.id })
const command = await ask(`/${own.command}`, { env: { ...env, ANOTHER: 'variable' } })

const spent = (await api.sessions.locate({ directory: project.directory })).branch.usage.dollars ?? 0
await api.settings.set({ path: ['limits', 'dollarsPerSession'], value: spent + 0.005 })
company.queue(...Array.from({ length: 8 }, (_, index) => setup.ownShell(`echo ${index}`)))
const capped = [await ask('Spend.'), await ask('Spend more.')]

await company.finish({
  offers,
  work,
  models,
  startsMs,
  left,
  planning,
  afterRewind,
  command,
  dollars,
  capped,
} satisfies LifeStory)
