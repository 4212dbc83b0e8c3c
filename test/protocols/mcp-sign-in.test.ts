import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { pleach } from '../support/cli.ts'
import { test } from '../support/project.ts'
import { serveGuarded } from './guarded-server.ts'
import * as other from './scripted.ts'
import { ask, callsOf, configure, listed, noticesOf, whereIn } from './served.ts'

test('a sign-in serves every agent, is refreshed, widened and revoked, and its tokens are in no file', async ({
  project,
}) => {
  const guarded = await serveGuarded()
  await configure(project, { notes: { url: guarded.url, headers: { 'X-Team': 'blue' } } })
  const named = { ...(await whereIn(project)), name: 'notes' }
  expect(noticesOf(await ask(project, []))).toContain('pleach mcp login notes')
  expect([await listed(project), guarded.events]).toMatchObject([[{ state: 'signed-out', signIn: 'possible' }], []])

  const login = pleach(project, 'mcp', 'login', 'notes')
  let printed = ''
  login.stderr.on('data', (bytes) => (printed += bytes))
  await expect.poll(() => printed).toContain('paste')
  const url = new URL(/^http\S+/m.exec(printed)![0])
  expect((await fetch(`${url.searchParams.get('redirect_uri')}?code=stray&state=other`)).status).toBe(400)
  expect(await (await fetch(url)).text()).toContain('Pleach is signed in to notes')
  expect(await login).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/notes: Running[^]*save +Save a note/),
  })

  const [token] = guarded.access
  guarded.access.clear()
  const path = join(project.directory, 'note.txt')
  const turn = await ask(project, [
    ['mcp__notes__crash', {}],
    ['mcp__notes__save', { path, text: 'hello' }],
  ])
  expect(callsOf(turn)[0]?.output).toContain('the connection broke before it answered')
  expect([turn.files, guarded.events]).toEqual([
    [{ path: 'note.txt', change: 'added' }],
    ['registration', 'authorization_code read', 'refresh_token read'],
  ])
  await other.install(project)
  const others = await other.ask(project, [{ mcp: ['notes', 'save', { path, text: 'again' }] }])
  expect(others.files).toEqual([{ path: 'note.txt', change: 'modified' }])
  const files = await readdir(project.root, { recursive: true, withFileTypes: true })
  const kept = files.filter((file) => file.isFile() && /\.(db|db-wal|log|json)$|^requests$/.test(file.name))
  const stored = (await Promise.all(kept.map((file) => readFile(join(file.parentPath, file.name), 'latin1')))).join()
  expect([token!, ...guarded.access, ...guarded.refresh].filter((each) => stored.includes(each))).toEqual([])

  // The browser is on another machine, so its last address is pasted.
  guarded.scope = 'write'
  const refused = await ask(project, [['mcp__notes__about', {}]], { agent: 'builtin' })
  expect([callsOf(refused), await listed(project)]).toMatchObject([[{ status: 'failed' }], [{ state: 'signed-out' }]])
  const redirect = (await fetch((await project.api.mcp.signIn(named)).url, { redirect: 'manual' })).headers.get(
    'location',
  )!
  await expect(project.api.mcp.finishSignIn({ ...named, redirect: 'code=1' })).rejects.toThrow('Copy all of it')
  expect(await project.api.mcp.finishSignIn({ ...named, redirect })).toMatchObject({ state: 'ready' })
  expect(guarded.events.at(-1)).toBe('authorization_code read write')

  for (const tokens of [guarded.access, guarded.refresh]) tokens.clear()
  expect(await project.api.mcp.restart(named)).toMatchObject({ state: 'signed-out', signIn: 'possible' })
})

test('a client that was registered by hand signs in and out, and a refusal is told', async ({ project }) => {
  const guarded = await serveGuarded({ legacy: 'reject' })
  await configure(project, { notes: { url: guarded.url, oauth: { clientId: 'by-hand', scopes: ['read', 'more'] } } })
  const named = { ...(await whereIn(project)), name: 'notes' }
  const { searchParams: query } = new URL((await project.api.mcp.signIn(named)).url)
  await fetch(`${query.get('redirect_uri')}?error=access_denied&state=${query.get('state')}`)
  await expect(project.api.mcp.finishSignIn(named)).rejects.toThrow('access_denied')

  await fetch((await project.api.mcp.signIn(named)).url)
  const { state, signIn } = await project.api.mcp.finishSignIn(named)
  expect([state, guarded.events]).toEqual(['ready', ['authorization_code read more']])
  expect(signIn).toBe((await project.api.models.providers()).keychainProblem === null ? 'keychain' : 'memory')
  await project.restart()
  expect((await project.api.mcp.restart(named)).state).toBe(signIn === 'keychain' ? 'ready' : 'signed-out')
  await project.api.mcp.signOut(named)
  expect(await project.api.mcp.restart(named)).toMatchObject({ state: 'signed-out', signIn: 'possible' })
})
