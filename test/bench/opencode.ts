import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { mkdtemp } from 'node:fs/promises'
import { join } from 'node:path'
import { script } from '../support/model.ts'
import { startServer, type Contender, type Conversation, type Setting } from './contender.ts'

const offline = ['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD', 'CLAUDE_CODE']

function configuration(modelUrl: string): object {
  const models = { scripted: { tool_call: true, limit: { context: 128_000, output: 4096 } } }
  return {
    autoupdate: false,
    share: 'disabled',
    lsp: false,
    formatter: false,
    permission: 'allow',
    enabled_providers: ['mock'],
    model: 'mock/scripted',
    small_model: 'mock/scripted',
    provider: { mock: { npm: '@ai-sdk/openai-compatible', options: { baseURL: modelUrl, apiKey: 'mock' }, models } },
  }
}

/** `opencode serve` of version 2, driven over HTTP. */
export async function startOpencode(program: string, { scratch, modelUrl }: Setting): Promise<Contender> {
  const HOME = await mkdtemp(join(scratch, 'opencode-'))
  const password = randomUUID()
  const server = await startServer([program, 'serve', '--hostname', '127.0.0.1', '--port', '0'], HOME, {
    HOME,
    ...Object.fromEntries(offline.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
    OPENCODE_PURE: '1',
    OPENCODE_CONFIG_CONTENT: JSON.stringify(configuration(modelUrl)),
    OPENCODE_SERVER_PASSWORD: password,
    npm_config_offline: 'true',
  })
  const [url] = /http:\S+/.exec(server.line)!
  const headers = { 'content-type': 'application/json', authorization: `Basic ${btoa(`opencode:${password}`)}` }

  async function call<Answer>(method: string, route: string, body?: object): Promise<Answer> {
    const response = await fetch(`${url}/api${route}`, { method, headers, body: JSON.stringify(body) })
    const text = await response.text()
    assert(response.ok, `opencode answered ${route} with ${response.status}: ${text}`)
    return JSON.parse(text || 'null') as Answer
  }

  async function open(directory: string): Promise<Conversation> {
    const session = { title: 'Benchmark', location: { directory } }
    const { id, projectID } = (await call<{ data: { id: string; projectID: string } }>('POST', '/session', session))
      .data
    const createWorktree = async (name: string): Promise<string> =>
      (await call<{ directory: string }>('POST', '/worktree', { projectID, name })).directory
    return {
      async turn(commands) {
        const text = script(...commands.map((command) => ['shell', { command }] as const))
        const { data } = await call<{ data: { id: string } }>('POST', `/session/${id}/prompt`, { text })
        await call('POST', `/experimental/session/${id}/wait`)
        return data.id
      },
      revert: (messageID) => call('POST', `/session/${id}/revert/stage`, { messageID, files: true }),
      createWorktree,
      removeWorktree: (worktree) => call('DELETE', '/worktree', { projectID, directory: worktree, force: true }),
      branchOut: createWorktree,
    }
  }
  return { ...server, open }
}
