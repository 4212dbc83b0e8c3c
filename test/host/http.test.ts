import { once } from 'node:events'
import { request, type IncomingMessage } from 'node:http'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { expect } from 'vitest'
import { contract } from '../../shared/contract/index.ts'
import { patiently } from '../support/host.ts'
import { test, testInOwnHost, type TestProject } from '../support/project.ts'

async function open(project: TestProject, route: string, body?: unknown, headers = {}): Promise<IncomingMessage> {
  const [method, path] = route.split(' ')
  const text = typeof body === 'string' ? body : (JSON.stringify(body) ?? '')
  const sent = request(project.host.url + path, {
    method,
    agent: false,
    headers: {
      authorization: `Bearer ${project.host.token}`,
      ...(text && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(text) }),
      ...headers,
    },
  })
  return (await once(sent.end(text), 'response'))[0]
}

// oxlint-disable-next-line no-explicit-any -- a script's view of the answer
async function http(...args: Parameters<typeof open>): Promise<{ status?: number; body: any }> {
  const response = await open(...args)
  return { status: response.statusCode, body: await json(response) }
}

/** The events of a stream so far, each with its server-sent id. */
async function listen(project: TestProject, query = '', headers = {}): Promise<{ id: string; type: string }[]> {
  const events: { id: string; type: string }[] = []
  let id = ''
  createInterface({ input: await open(project, `GET /event${query}`, undefined, headers) }).on('line', (line) => {
    if (line.startsWith('id: ')) id = line.slice(4)
    if (line.startsWith('data: ')) events.push({ id, ...JSON.parse(line.slice(6)) })
  })
  await expect.poll(() => events[0]?.type, patiently).toBe('connected')
  return events
}

const failure = (status: number, code: string, message = ''): object => ({
  status,
  body: { error: { code, message: expect.stringContaining(message) } },
})

test('every route needs the token', async ({ project }) => {
  expect(project.host.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/)
  for (const route of ['GET /openapi.json', 'GET /event', 'POST /host/stop', 'GET /nothing']) {
    for (const authorization of ['', 'Bearer wrong', project.host.token]) {
      expect(await http(project, route, undefined, { authorization })).toEqual(failure(401, 'UnauthorizedError'))
    }
  }
  expect(await http(project, 'POST /host/status')).toMatchObject({ status: 200, body: { pid: process.pid } })
})

test('what a web page would send is refused, even with the token', async ({ project }) => {
  const { port } = new URL(project.host.url)
  for (const headers of [{ host: `page.invalid:${port}` }, { origin: 'https://page.invalid' }, { origin: 'null' }]) {
    expect(await http(project, 'POST /host/status', {}, headers)).toEqual(failure(403, 'RefusedError'))
  }
  expect((await http(project, 'POST /host/status', {}, { host: `localhost:${port}` })).status).toBe(200)
})

test('a body over the limit is refused, whether or not it declares its length', async ({ project }) => {
  const declared = { 'content-length': 65 * 2 ** 20 }
  expect(await http(project, 'POST /host/status', '{}', declared)).toEqual(failure(413, 'LimitExceededError'))

  const headers = { authorization: `Bearer ${project.host.token}`, 'content-type': 'application/json' }
  const chunked = request(`${project.host.url}/host/status`, { method: 'POST', headers, agent: false })
  chunked.write(Buffer.alloc(64 * 2 ** 20, ' '))
  const [response] = await once(chunked.end('{}'), 'response')
  expect({ status: response.statusCode, body: await json(response) }).toEqual(failure(413, 'LimitExceededError'))
})

test('a bad request is told what is wrong with it', async ({ project }) => {
  const form = { 'content-type': 'application/x-www-form-urlencoded' }
  expect(await http(project, 'POST /commits/get', { id: 5 })).toEqual(failure(400, 'InvalidInputError', 'id:'))
  expect(await http(project, 'POST /commits/get', '{"id"')).toEqual(failure(400, 'InvalidInputError'))
  expect(await http(project, 'POST /commits/get', '{}', form)).toEqual(failure(400, 'InvalidInputError', 'as JSON'))
  expect(await http(project, 'POST /commits/get', { id: 'abcdef' })).toEqual(failure(404, 'NotFoundError'))
  expect(await http(project, 'POST /commits/eat', {})).toEqual(failure(404, 'NotFoundError', 'no route'))
  expect(await http(project, 'GET /experimental/worktree')).toEqual(failure(400, 'InvalidInputError', 'directory'))
  expect(await http(project, 'GET /experimental/worktree?directory=.')).toEqual(
    failure(400, 'InvalidInputError', 'absolute'),
  )
  const inPlainFolder = `POST /experimental/worktree?directory=${encodeURIComponent(project.directory)}`
  expect(await http(project, inPlainFolder)).toEqual(failure(400, 'WorktreeNotGitError'))
})

test('a field that a call does not know is refused by name, at any depth, and nothing is done', async ({ project }) => {
  await project.repo()
  const { id } = await project.exec('echo agent >a.txt')
  const branchId = (await project.locate()).branch.id
  const query = `?directory=${encodeURIComponent(project.directory)}`
  const { id: projectId } = (await project.api.projects.open({ directory: project.directory })).project
  const { directory } = await project.api.worktrees.create({ projectId, wait: true })
  const mistakes = [
    ['POST /operations/revert', { id, dry_run: true }, '"dry_run"'],
    ['POST /operations/revert?dryRun=true', { id }, '"dryRun"'],
    ['POST /operations/revert', { id, hunk: { path: 'a.txt', index: 0, line: 1 } }, '"hunk.line"'],
    ['POST /turns/bestOf', { branchId, prompt: '!rm a.txt', attempts: [{}, { modle: 'a/b' }] }, '"attempts.1.modle"'],
    ['POST /projects/saveSettings', { projectId, settings: { start_command: 'make' } }, '"settings.start_command"'],
    [`POST /experimental/worktree${query}`, { start_command: 'make' }, '"body.start_command"'],
    [`DELETE /experimental/worktree${query}`, { directory, dryRun: true }, '"body.dryRun"'],
    [`DELETE /experimental/worktree${query}&dryRun=true`, { directory }, '"dryRun"'],
  ] as const
  for (const [route, body, named] of mistakes) {
    expect(await http(project, route, body)).toEqual(failure(400, 'InvalidInputError', named))
  }
  expect(await project.read('a.txt')).toBe('agent\n')
  expect((await http(project, `GET /experimental/worktree${query}`)).body).toEqual([directory])
})

testInOwnHost('a NUL is refused in a path, a name or a command, and kept in text', async ({ project }) => {
  const { id } = await project.exec('echo agent >a.txt')
  const branchId = (await project.locate()).branch.id
  const mistakes = [
    ['POST /projects/open', { directory: `${project.directory}\0` }, 'directory'],
    ['GET /experimental/worktree?directory=/a%00b', undefined, 'query.directory'],
    ['POST /operations/revert', { id, files: ['a\0.txt'] }, 'files.0'],
    ['POST /turns/send', { branchId, prompt: '!true', subfolder: '\0' }, 'subfolder'],
    ['POST /turns/send', { branchId, command: ['echo', '\0'] }, 'command.1'],
  ] as const
  for (const [route, body, named] of mistakes) {
    expect(await http(project, route, body)).toEqual(failure(400, 'InvalidInputError', `${named} cannot hold a NUL`))
  }
  expect(await http(project, 'POST /sessions/search', { query: 'a\0b' })).toEqual({ status: 200, body: [] })
})

test('a script creates, lists, resets and removes a worktree', async ({ project }) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  const query = `?directory=${encodeURIComponent(project.directory)}`
  const events = await listen(project)

  const { body: created } = await http(project, `POST /experimental/worktree${query}`, { name: 'web' })
  const { directory } = created
  expect(created).toEqual({ name: 'web', branch: 'pleach/web', directory })
  await expect
    .poll(() => events.find(({ type }) => type === 'worktree.ready'), patiently)
    .toMatchObject({ properties: created })
  expect((await http(project, `GET /experimental/worktree${query}`)).body).toEqual([directory])

  await project.write(join(directory, 'a.txt'), 'changed\n')
  expect((await http(project, `POST /experimental/worktree/reset${query}`, { directory })).body).toBe(true)
  expect(await project.read(join(directory, 'a.txt'))).toBe('a\n')

  const primary = { directory: project.directory }
  expect(await http(project, `DELETE /experimental/worktree${query}`, primary)).toEqual(
    failure(400, 'WorktreeRemoveFailedError'),
  )
  expect((await http(project, `DELETE /experimental/worktree${query}`, { directory })).body).toBe(true)
  expect(await project.exists(directory)).toBe(false)
})

test("a stream for one project leaves out another's events, and resumes after a break", async ({ project }) => {
  const { project: mine } = await project.api.projects.open({ directory: project.directory })
  const query = `?directory=${encodeURIComponent(project.directory)}`
  const events = await listen(project, query)
  const problems = (all: typeof events): object[] => all.filter(({ type }) => type === 'problem')
  project.context.events.emit('problem', mine.id, { message: 'first' })
  project.context.events.emit('problem', 'another', { message: 'not mine' })
  project.context.events.emit('problem', null, { message: 'second' })
  await expect
    .poll(() => problems(events), patiently)
    .toMatchObject([{ properties: { message: 'first' } }, { properties: { message: 'second' } }])

  const resumed = await listen(project, query, { 'last-event-id': events.find(({ type }) => type === 'problem')!.id })
  expect(resumed[0]).toMatchObject({ properties: { resumed: true } })
  await expect.poll(() => problems(resumed), patiently).toMatchObject([{ properties: { message: 'second' } }])
  expect((await listen(project, query, { 'last-event-id': '1' }))[0]).toMatchObject({ properties: { resumed: false } })
})

test('the OpenAPI document describes every call, and changes only on purpose', async ({ project }) => {
  const { body: document } = await http(project, 'GET /openapi.json')
  const calls = Object.entries(contract).flatMap(([area, names]) =>
    Object.keys(names).map((name) => `/${area}/${name}`),
  )
  expect(Object.keys(document.paths)).toEqual([
    ...calls,
    '/experimental/worktree',
    '/experimental/worktree/reset',
    '/event',
  ])

  // One line for each route and model, so that a diff names what changed.
  const entries = Object.entries({ ...document.paths, ...document.components.schemas })
  await expect(entries.map((entry) => `${entry[0]} ${JSON.stringify(entry[1])}\n`).join('')).toMatchFileSnapshot(
    'openapi.snap',
  )
})
