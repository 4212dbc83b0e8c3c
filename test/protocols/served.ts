import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import { createRequire } from 'node:module'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { createMcpHandler } from '@modelcontextprotocol/server'
import { onTestFinished } from 'vitest'
import type { McpServerInfo } from '../../shared/contract/mcp.ts'
import type { TurnInput } from '../../shared/contract/turns.ts'
import type { ToolPart } from '../../shared/messages.ts'
import type { Commit } from '../../shared/sessions.ts'
import { startScriptedModel, type ScriptedModel } from '../support/model.ts'
import type { TestProject } from '../support/project.ts'
import { notesServer } from './notes-server.ts'

const { resolve } = createRequire(import.meta.url)
const node = (...args: string[]): { command: string; args: string[] } => ({ command: process.execPath, args })

export const notes = node(join(import.meta.dirname, 'notes-server.ts'))
/** The protocol's own reference servers. */
export const everything = node(resolve('@modelcontextprotocol/server-everything/dist/index.js'))
export const filesystem = node(resolve('@modelcontextprotocol/server-filesystem/dist/index.js'))

export async function configure(project: TestProject, mcpServers: object, trusted = true): Promise<ScriptedModel> {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
  await project.api.settings.set({ path: ['limits', 'mcpStartSeconds'], value: 120 })
  await project.write('.mcp.json', JSON.stringify({ mcpServers }))
  await project.api.projects.trust({ projectId: (await project.locate()).session.projectId, trusted })
  return model
}

export function writeInHome(project: TestProject, path: string, text: string): Promise<void> {
  return project.write(join(project.env.HOME!, path), text)
}

export async function ask(
  project: TestProject,
  steps: unknown[] | string,
  options: Partial<TurnInput> = {},
): Promise<Commit> {
  const { id } = await project.run(typeof steps === 'string' ? steps : `script: ${JSON.stringify(steps)}`, options)
  return project.api.commits.get({ id })
}

export const callsOf = ({ parts }: Commit): ToolPart[] => parts.filter((part) => part.type === 'tool')
export const noticesOf = ({ parts }: Commit): string =>
  parts.flatMap((part) => (part.type === 'notice' ? part.text : [])).join('\n')

export async function whereIn(project: TestProject): Promise<{ workspaceId: string; env: Record<string, string> }> {
  return {
    workspaceId: (await project.api.projects.open({ directory: project.directory })).workspace.id,
    env: project.env,
  }
}

export async function listed(project: TestProject): Promise<McpServerInfo[]> {
  return (await project.api.mcp.list(await whereIn(project))).servers
}

/** Answers with its origin. */
export async function listen(serve: (...given: Parameters<RequestListener>) => unknown): Promise<string> {
  const server = createServer((request, response) => void serve(request, response))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}

export function notesOverHttp(
  options?: Parameters<typeof createMcpHandler>[1],
): (...given: Parameters<RequestListener>) => Promise<void> {
  const handler = createMcpHandler(notesServer, options)
  return async (request, response) => {
    const { method, headers, url } = request
    const body = method === 'POST' ? await buffer(request) : null
    // Over HTTP it is the connection that dies, and not the tests' process.
    if (body?.includes('"name":"crash"'))
      return void response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write(':\n\n', () => response.destroy())
    const answer = await handler.fetch(
      new Request(`http://${headers.host}${url}`, { method, headers: headers as Record<string, string>, body }),
    )
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders()
    for await (const bytes of answer.body ?? []) response.write(bytes)
    response.end()
  }
}
