import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { pleach, pleachJson } from '../support/cli.ts'
import { pixel } from '../support/images.ts'
import { startScriptedModel } from '../support/model.ts'
import { test, type TestProject } from '../support/project.ts'
import { said, ScriptedHistory, type KeptConversation } from './scripted-history.ts'
import { agent, ask, heard, install, lastPrompt, program, prompt } from './scripted.ts'

function keep(project: TestProject, sessionId: string, more: Partial<KeptConversation> = {}): void {
  const updates = [
    said('user', 'Add a cart'),
    said('agent', 'Added.'),
    said('user', 'Add tax'),
    said('agent', 'Taxed.'),
  ]
  const conversation = { sessionId, cwd: project.directory, title: sessionId, updatedAt: '2026-01-02', updates }
  new ScriptedHistory(join(project.env.HOME!, 'scripted-agent')).keep({ ...conversation, ...more })
}

async function scopeOf(project: TestProject): Promise<{ projectId: string; agent: string }> {
  return { projectId: (await project.api.projects.open({ directory: project.directory })).project.id, agent }
}

async function offered(project: TestProject): Promise<string[]> {
  return (await project.api.conversations.list(await scopeOf(project))).conversations.map(({ id }) => id)
}

test('a conversation comes with its turns, goes on in a copy, and is offered again only once it has gone on outside', async ({
  project,
}) => {
  await install(project, '--history', '--fork', '--resume')
  await project.write('.env', 'API_TOKEN=made-up-token-0123456789\n')
  await project.write('web/a.txt', '')
  const updates: KeptConversation['updates'] = [
    said('agent', 'So far so good.'),
    said('user', 'Add ', '1'),
    said('user', 'a cart', '1'),
    {
      sessionUpdate: 'user_message_chunk',
      messageId: '1',
      content: { type: 'image', mimeType: pixel.mediaType, data: pixel.base64 },
    },
    { sessionUpdate: 'tool_call', toolCallId: 'slow', title: 'cat .env' },
    { sessionUpdate: 'tool_call', toolCallId: 'cut', title: 'Never ended' },
    said('agent', 'Added '),
    said('agent', 'a trolley.'),
    said('user', 'Never answered', '2'),
    said('user', 'Add tax', '3'),
    {
      sessionUpdate: 'tool_call_update',
      toolCallId: 'slow',
      status: 'completed',
      rawOutput: 'made-up-token-0123456789',
    },
    said('agent', 'Taxed.'),
  ]
  keep(project, 'cart', { updates })
  keep(project, 'in-web', { cwd: join(project.directory, 'web'), updatedAt: '2026-01-03' })
  keep(project, 'elsewhere', { cwd: `${project.directory}-other` })
  keep(project, 'empty', { updates: [], updatedAt: 'some day' })
  await ask(project, [])
  await project.api.sessions.delete({ sessionId: (await project.locate()).session.id })
  expect(await offered(project)).toEqual(['in-web', 'cart', 'empty'])

  const { api } = project
  const scope = await scopeOf(project)
  const [session, twin] = await Promise.all([1, 2].map(() => api.conversations.continue({ ...scope, id: 'cart' })))
  expect([session!.title, twin!.id]).toEqual(['cart', session!.id])
  const branchId = session!.mainBranchId
  const { commits } = await api.branches.transcript({ branchId })
  expect(commits.slice(1)).toMatchObject([
    { imported: true, agent, prompt: '', text: 'So far so good.' },
    {
      prompt: 'Add a cart',
      images: [pixel],
      parts: [{ status: 'done' }, { status: 'failed' }, { text: 'Added a trolley.' }],
    },
    { prompt: 'Never answered', parts: [] },
    { prompt: 'Add tax', parts: [{ text: 'Taxed.' }] },
  ])
  expect(JSON.stringify(commits)).not.toContain('made-up-token')
  expect(await api.sessions.search({ query: 'trolley' })).toMatchObject([{ commitId: commits[2]!.id }])

  await project.restart()
  await project.run('Go on', { branchId })
  const [copy] = await heard(project, 'session/load')
  expect(copy!.sessionId).not.toBe('cart')
  expect((await heard(project, 'session/prompt')).at(-1)).toMatchObject({ sessionId: copy!.sessionId })
  expect(await lastPrompt(project)).not.toContain('trolley')

  expect(await offered(project)).toEqual(['in-web', 'empty'])
  keep(project, 'cart', { updatedAt: '2026-01-04' })
  expect(await offered(project)).toEqual(['cart', 'in-web', 'empty'])
  await expect(project.api.conversations.continue({ ...scope, id: 'empty' })).rejects.toThrow(/no messages/)
  await expect(project.api.conversations.continue({ ...scope, id: 'elsewhere' })).rejects.toThrow(/no conversation/)
  expect(await project.api.sessions.list()).toHaveLength(1)
})

test('old turns refuse a revert and a rewind of files, and serve a fork, a recap and the built-in agent', async ({
  project,
}) => {
  await install(project, '--history')
  await project.write('cart.txt', 'cart with tax\n')
  await project.repo()
  keep(project, 'shop')
  const { api } = project
  const scope = await scopeOf(project)
  const { id: sessionId, mainBranchId: branchId } = await api.conversations.continue({ ...scope, id: 'sh' })
  const [, first, last] = await api.sessions.graph({ sessionId })
  const write = prompt({ write: 'cart.txt', text: 'broken\n' })
  await project.run(write, { branchId })
  expect((await heard(project, 'session/prompt')).at(-1)).toMatchObject({ sessionId: 'shop' })

  await expect(api.operations.revert({ id: first!.id })).rejects.toThrow(/no backups. Ask the agent/)
  await expect(api.operations.rewind({ id: first!.id })).rejects.toThrow(/"Add tax".*no backups.*only the conversation/)
  expect(await project.read('cart.txt')).toBe('broken\n')
  await api.operations.rewind({ id: last!.id })
  expect(await project.read('cart.txt')).toBe('cart with tax\n')

  // Clean-up has no backups of theirs to drop, so a fork outlasts it.
  expect(project.context.db.commits.expirable(scope.projectId).filter(({ title }) => title.startsWith('Add'))).toEqual(
    [],
  )
  const fork = await api.branches.fork({ commitId: first!.id })
  expect(await project.read(join(fork.directory, 'cart.txt'))).toBe('cart with tax\n')
  await project.run(prompt({ write: 'fork.txt', text: 'new\n' }), { branchId: fork.branchId })
  expect(await lastPrompt(project)).toMatch(/Add a cart.*Added.*may hold later work/)
  expect(await lastPrompt(project)).not.toContain('Add tax')
  const merged = await api.operations.merge({ into: branchId, branches: [fork.branchId] })
  expect(merged.files.map(({ path }) => path)).toEqual(['fork.txt'])

  await api.operations.rewind({ id: first!.id, branchId, only: 'conversation' })
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  await project.run('Next', { branchId, agent: builtInAgent, env: model.env })
  expect(model.requests[0]?.messages.slice(1, 3)).toMatchObject([{ content: 'Add a cart' }, { content: 'Added.' }])

  expect(await offered(project)).toEqual([])
  await api.sessions.delete({ sessionId })
  expect(await offered(project)).toEqual(['shop'])
})

test('the command line lists every agent that can, names one that fails, and continues', async ({ project }) => {
  await install(project, '--history')
  await project.api.settings.set({ path: ['agents', 'plain'], value: { command: program } })
  await project.api.settings.set({ path: ['agents', 'dead'], value: { command: [process.execPath, '-e', ''] } })
  // The developer's own agents are not to be started.
  for (const id of ['claude', 'codex', 'gemini', 'opencode'])
    await project.api.settings.set({ path: ['agents', id], value: { command: ['not-installed'] } })
  keep(project, 'cart-1', { title: 'A \u001b[31mcart\nand more' })
  keep(project, 'cart-2', { title: null, updatedAt: null })

  const listed = await pleach(project, 'conversations')
  expect(listed.stdout).toMatch(/^cart-1 +scripted +2026-01-02 +A \S*cart\ncart-2 +scripted +Untitled\n$/)
  expect(listed.stdout).not.toContain('\u001b')
  expect(listed.stderr).toMatch(/^pleach: dead .*\n$/)
  expect((await pleach(project, 'continue', 'cart', '--agent', agent)).stderr).toContain('Several conversations')
  expect((await pleachJson(project, 'continue', 'cart-2', '--agent', agent)).value.title).toBe('Untitled')
  expect((await pleach(project, 'log')).stdout).toMatch(/no backups.*Add tax\n.*no backups.*Add a cart/)
  const [newest] = (await pleachJson(project, 'log')).value
  expect((await pleach(project, 'show', newest.id)).stdout).toMatch(/no backups and no diff[^]*Taxed/)
})
