// For a story inside the namespace: a project, a host, and any of the real agents, with one mock model for them all.
import { once } from 'node:events'
import { join } from 'node:path'
import { LLMock } from '@copilotkit/aimock'
import { maxBy } from 'es-toolkit'
import { execa } from 'execa'
import type { Address } from '../../electron/client/address.ts'
import type { Api } from '../../shared/contract/index.ts'
import { connect } from '../support/connect.ts'
import { Scratch } from '../support/scratch.ts'
import { withNamespaces } from './namespaces.ts'
import { agentIds, setups, type AgentId, type Setup } from './setups.ts'

type Step = string | Setup['calls'][number]

/** Of each answer, in every provider's words. */
const usage = {
  prompt_tokens: 1000,
  completion_tokens: 100,
  input_tokens: 1000,
  output_tokens: 100,
  promptTokenCount: 1000,
  candidatesTokenCount: 100,
}

export interface Company {
  readonly project: Scratch
  readonly api: Api
  readonly env: Record<string, string>
  readonly setups: Record<AgentId, Setup>
  /** What the model does in the conversation whose first prompt holds `cue`. After that it says "Done.". */
  script(cue: string, ...steps: Step[]): void
  /** What the model does next in any conversation, ahead of the scripts. */
  queue(...steps: Step[]): void
  /** The requests that had tools, oldest first. */
  readonly heard: readonly { model: string; at: number; messages: string }[]
  /** The longest request that holds `text`, as JSON. */
  request(text: string): string
  /** Whether any request held `text`, in an image too. */
  wasSent(text: string): boolean
  /** Prints the story, and ends all. */
  finish(story: object): Promise<void>
}

export async function gather(files: Record<string, string>): Promise<Company> {
  const project = new Scratch()
  for (const [path, text] of Object.entries(files)) await project.write(path, text)
  await project.repo()

  const scripts = new Map<string, Step[]>()
  const requests: string[] = []
  const queued: Step[] = []
  const heard: Company['heard'][number][] = []
  const mock = new LLMock({ host: '127.0.0.1', port: 0 })
  mock.addFixture({
    match: { predicate: () => true },
    response: ({ tools, messages, model }) => {
      const said = JSON.stringify(messages.filter(({ role }) => role === 'user'))
      // Codex gives that model its tools in a form that the mock does not list.
      if (tools?.length || model === 'gpt-5.6-terra')
        heard.push({ model, at: performance.now(), messages: JSON.stringify(messages) })
      // Requests without tools ask for a title or a summary.
      if (!tools?.length) return { content: 'Greeting', finishReason: 'stop' }
      const known = [...scripts.keys()].filter((each) => said.includes(each))
      const [cue = ''] = known.toSorted((a, b) => said.indexOf(a) - said.indexOf(b))
      requests.push(JSON.stringify({ tools: tools.map((tool) => tool.function.name), messages }))
      // Counted, since some requests with tools are only for a title too.
      const step =
        queued.shift() ?? scripts.get(cue)?.[messages.filter(({ role }) => role === 'assistant').length] ?? 'Done.'
      if (typeof step === 'string') return { content: step, finishReason: 'stop', usage }
      const toolCalls = [{ name: step.name, arguments: JSON.stringify(step.arguments) }]
      return model.includes('gemini') ? { toolCalls, finishReason: 'stop', usage } : { toolCalls, usage }
    },
  })
  const bodies: string[] = []
  const url = await withNamespaces(await mock.start(), (body) => bodies.push(body))

  const env = { ...project.env }
  const all = {} as Company['setups']
  for (const id of agentIds) {
    const setup = (all[id] = setups[id](url, join(project.directory, 'greeting.txt')))
    for (const [path, text] of Object.entries(setup.files)) await project.write(join(env.HOME!, path), text)
    Object.assign(env, setup.env)
  }
  // The built one, since a screenshot starts the app.
  const cli = join(import.meta.dirname, '../../out/main/cli.js')
  const { ELECTRON_OVERRIDE_DIST_PATH } = process.env
  const host = execa(process.execPath, [cli, '--json', 'serve'], { env: { ...env, ELECTRON_OVERRIDE_DIST_PATH } })
  const api = connect(JSON.parse(String(await once(host.stdout, 'data'))) as Address)
  for (const [id, { command }] of Object.entries(all))
    if (command) await api.settings.set({ path: ['agents', id], value: { command } })

  return {
    project,
    api,
    env,
    setups: all,
    script: (cue, ...steps) => void scripts.set(cue, steps),
    queue: (...steps) => void queued.splice(0, Infinity, ...steps),
    heard,
    request: (text) =>
      maxBy(
        requests.filter((each) => each.includes(text)),
        ({ length }) => length,
      ) ?? '',
    wasSent: (text) => bodies.some((body) => body.includes(text)),
    async finish(story) {
      console.log(JSON.stringify(story))
      await api.host.stop()
      await host
      await mock.stop()
      await project.remove()
    },
  }
}
