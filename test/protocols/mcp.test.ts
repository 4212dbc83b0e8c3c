import { join } from 'node:path'
import { expect } from 'vitest'
import { mcpProblems } from '../../electron/agents/mcp/config.ts'
import type { Commit } from '../../shared/sessions.ts'
import { pleach, pleachJson } from '../support/cli.ts'
import { isRunning } from '../support/processes.ts'
import { test, type TestProject } from '../support/project.ts'
import * as other from './scripted.ts'
import { ask, callsOf, configure, filesystem, listed, notes, noticesOf, whereIn, writeInHome } from './served.ts'

const save = ['mcp__notes__save', { path: 'note.txt', text: 'hello' }]
const about = (name = 'notes'): unknown[] => [`mcp__${name}__about`, {}]
const aboutsIn = (turn: Commit): { pid: number; author: string; cwd: string }[] =>
  callsOf(turn).flatMap(({ name, output }) => (name.endsWith('about') ? JSON.parse(output) : []))
const pidsIn = async (project: TestProject, file: string): Promise<number[]> =>
  (await project.read(file)).trim().split('\n').map(Number)
const counted = (project: TestProject, env = {}): object => ({
  ...notes,
  env: { STARTS: join(project.beside, 'starts'), ...env },
})
const trust = async (project: TestProject, trusted = true): Promise<unknown> =>
  project.api.projects.trust({ projectId: (await project.locate()).session.projectId, trusted })
/** Only Linux has the monitor that tells a server's writes from the user's. */
const unsure = process.platform === 'linux' ? undefined : 'take'

test('a server starts once, comes back after its death, and ends when it changes or loses trust', async ({
  project,
}) => {
  const model = await configure(project, { notes: counted(project, { AUTHOR: '${WHO} ${UNSET:-Taker}' }) })
  project.env.WHO = 'Note'
  const first = await ask(project, [about(), ['mcp__notes__count', {}], ['mcp__notes__grow', {}]])
  expect(aboutsIn(first)).toMatchObject([{ author: 'Note Taker', cwd: project.directory }])
  expect(callsOf(first)[1]?.output).toBe('Counted.\n{"notes":3}')
  expect(JSON.stringify(model.requests[0]?.messages[0])).toContain('Keep notes short.')
  const { tools } = await project.api.commits.context({ id: first.id })
  const fails = tools.find(({ name }) => /^mcp__notes__always_fails_\w+$/.test(name))!.name

  const second = await ask(project, [
    about(),
    ['mcp__notes__grown', {}],
    [fails, {}],
    ['mcp__notes__crash', {}],
    about(),
  ])
  expect(callsOf(second).slice(1, 4)).toMatchObject([
    { status: 'done', output: 'Grown' },
    { status: 'failed', output: 'The notebook is full' },
    { status: 'failed', output: expect.stringContaining('MCP server "notes" failed: it exited with status 1') },
  ])
  const [original, revived] = await pidsIn(project, '../starts')
  expect([first, second].flatMap(aboutsIn).map(({ pid }) => pid)).toEqual([original, original, revived])

  await project.write('.mcp.json', JSON.stringify({ mcpServers: { notes: counted(project, { AUTHOR: 'Another' }) } }))
  await expect.poll(() => isRunning(revived!)).toBe(false)
  expect(noticesOf(await ask(project, []))).toContain('new or has changed')
  await trust(project)
  const [changed] = aboutsIn(await ask(project, [about()]))
  expect(changed?.author).toBe('Another')
  await trust(project, false)
  expect([isRunning(changed!.pid), await listed(project)]).toMatchObject([false, [{ state: 'untrusted' }]])
})

test("what a server writes in a later turn is that turn's, in git too and through a file that it held", async ({
  project,
}) => {
  await project.write('journal.txt', 'start\n')
  await configure(project, { notes: { ...notes, env: { JOURNAL: 'journal.txt' } } })
  await project.repo()
  await ask(project, [])
  const turn = await ask(project, [save, ['mcp__notes__tag', {}]])
  expect([turn.files, await project.git('tag')]).toEqual([[{ path: 'note.txt', change: 'added' }], 'noted'])
  await project.api.operations.revert({ id: turn.id, unsure })
  expect([await project.exists('note.txt'), await project.git('tag')]).toEqual([false, ''])

  const held = await ask(project, [['mcp__notes__journal', {}]])
  expect(held.files).toEqual([{ path: 'journal.txt', change: 'modified' }])
  await project.api.operations.revert({ id: held.id, unsure: 'take' })
  expect(await project.read('journal.txt')).toBe('start\n')
})

test('each workspace has its own, and all that it started ends with the workspace or the host', async ({ project }) => {
  const stubborn = `sleep 600 & echo $! >>"$2"; "$0" "$1"; wait`
  const args = ['-c', stubborn, notes.command, ...notes.args, join(project.beside, 'pids')]
  await configure(project, { notes: { command: 'sh', args } })
  await project.repo()
  const start = await ask(project, [about()])
  const [own] = aboutsIn(start)
  const fork = await project.api.branches.fork({ commitId: start.id })
  const turn = await ask(project, [about(), save], { branchId: fork.branchId })
  const [forked] = aboutsIn(turn)
  expect([await project.exists('note.txt'), await project.read(join(forked!.cwd, 'note.txt'))]).toEqual([
    false,
    'hello',
  ])

  const [first, second] = await pidsIn(project, '../pids')
  const running = (): boolean[] => [own!.pid, first!, forked!.pid, second!].map(isRunning)
  expect((await pleach(project, 'worktree', 'remove', forked!.cwd)).stderr).toBe('')
  expect(running()).toEqual([true, true, false, false])
  await project.restart()
  expect(running()).toEqual([false, false, false, false])
})

test('a broken or slow server is named once, and holds up neither the others nor the turn', async ({ project }) => {
  const broken = {
    dies: { command: process.execPath, args: ['-e', 'console.error("no licence"); process.exit(1)'] },
    absent: { command: 'no-such-program' },
    unset: { command: '${NOT_SET}' },
    shapeless: { args: 1 },
    nowhere: { url: 'localhost:80' },
  }
  const modern = { ...notes, args: [...notes.args, '--modern'] }
  const deaf = {
    command: 'sh',
    args: ['-c', 'grep --line-buffered -v server/discover | "$0" "$1"', notes.command, ...notes.args],
  }
  await configure(project, { notes: modern, deaf, ...broken })
  const turn = await ask(project, [save, about('deaf')])
  expect(aboutsIn(turn)).toHaveLength(1)
  expect(turn).toMatchObject({ status: 'done', files: [{ path: 'note.txt' }] })
  for (const problem of [
    /"dies"[^]*no licence/,
    /"absent".*on PATH/,
    /"unset".*NOT_SET/,
    /"shapeless"/,
    /"nowhere".*https:/,
  ])
    expect(noticesOf(turn)).toMatch(problem)
  expect(noticesOf(await ask(project, []))).toBe('')

  const slow = {
    command: 'sh',
    args: ['-c', 'until [ -e ../go ]; do sleep 0.1; done; exec "$0" "$1"', notes.command, ...notes.args],
  }
  await configure(project, { notes: modern, slow })
  await project.api.settings.set({ path: ['limits', 'mcpStartSeconds'], value: 0.1 })
  const waiting = await ask(project, [about()])
  expect([noticesOf(waiting), aboutsIn(waiting).length]).toEqual([expect.stringMatching(/"slow".*still starting/), 1])
  await project.write('../go', '')
  await expect.poll(() => listed(project)).toMatchObject([{ state: 'ready' }, { state: 'ready' }])
  expect(aboutsIn(await ask(project, [about('slow')]))).toHaveLength(1)

  await project.write('.mcp.json', '{\n"mcpServers": {\n"a" 1 } }')
  expect(noticesOf(await ask(project, []))).toContain('.mcp.json:3:5: a colon is missing')
})

test('no server starts before the project is trusted, and trust is asked with its command and gives no key', async ({
  project,
}) => {
  await configure(project, { notes: { command: 'touch', args: ['started'] } }, false)
  expect(callsOf(await ask(project, [save]))).toMatchObject([{ status: 'failed' }])
  await expect(project.api.mcp.restart({ ...(await whereIn(project)), name: 'notes' })).rejects.toThrow('trust')
  expect(await project.exists('started')).toBe(false)
  const { projectId } = (await project.locate()).session
  expect((await project.api.projects.settings({ projectId })).awaitingTrust.join()).toContain('touch started')

  const args = ['-c', 'echo "$GROQ_API_KEY,$OWN" >keys']
  await configure(project, { notes: { command: 'sh', args, env: { OWN: '${MISTRAL_API_KEY}' } } })
  await ask(project, [], { env: { ...project.env, GROQ_API_KEY: 'unnamed', MISTRAL_API_KEY: 'named' } })
  expect(await project.read('keys')).toBe(',named\n')
})

test('a call needs approval, and a stop ends one that hangs with its server', async ({ project }) => {
  await configure(project, { notes: counted(project) })
  expect(callsOf(await ask(project, [save], { approve: 'edits', unattended: true }))).toMatchObject([
    { status: 'denied' },
  ])
  expect(await project.exists('note.txt')).toBe(false)

  const branchId = (await project.locate()).branch.id
  const turn = ask(project, [['mcp__notes__hang', {}]])
  const named = { ...(await whereIn(project)), name: 'notes' }
  await expect.poll(() => project.api.mcp.log(named)).toContain('Hanging')
  await project.api.turns.stop({ branchId })
  expect([(await turn).status, (await pidsIn(project, '../starts')).map(isRunning)]).toEqual(['interrupted', [false]])
  expect(callsOf(await ask(project, [save]))).toMatchObject([{ status: 'done' }])
})

test('.mcp.json is read as other tools write it, and what cannot be read is named', async ({ project }) => {
  const read = async (content: string | Buffer): Promise<string[]> => {
    await project.write('.mcp.json', content)
    return mcpProblems({ root: project.directory, env: {} })
  }
  const mcpServers = {
    local: { command: 'serve', args: [8080], env: { DEBUG: true } },
    remote: { type: 'streamable-http', url: 'https://example.invalid/mcp?api_key=made-up-key-123' },
    off: { command: 'serve', disabled: true },
    odd: { command: 'serve', args: '--quiet' },
  }
  expect(await read(JSON.stringify({ mcpServers }))).toEqual([expect.stringMatching(/"odd".*"args".*expected array/)])
  expect((await listed(project)).map(({ target, state }) => [target, state])).toEqual([
    ['serve 8080', 'untrusted'],
    ['https://example.invalid/mcp?api_key=[key hidden by Pleach]', 'untrusted'],
    ['serve', 'off'],
    ['', 'failed'],
  ])
  expect(await read('')).toEqual([])
  expect((await read(JSON.stringify({ servers: mcpServers })))[0]).toContain('named "mcpServers"')
  expect((await read(Buffer.from('\ufeff{}', 'utf16le')))[0]).toContain('Save it as UTF-8')
})

test("the user's own servers come from Claude Code, Codex and the command line, and keep out of an untrusted project", async ({
  project,
}) => {
  const by = (AUTHOR: string): object => ({ ...notes, env: { AUTHOR } })
  const projects = { [project.directory]: { mcpServers: { near: by('local') }, disabledMcpServers: ['off'] } }
  const claude = { mcpServers: { near: by('user'), shared: by('both'), off: by('off') }, projects }
  await writeInHome(project, '.claude.json', JSON.stringify(claude))
  const toml = (name: string, rest: string): string =>
    `[mcp_servers.${name}]\ncommand = ${JSON.stringify(notes.command)}\nargs = ${JSON.stringify(notes.args)}\n${rest}\n`
  const codex =
    toml('twin', 'env = { AUTHOR = "both" }') +
    toml('plain', 'env = { AUTHOR = "${AS_IS}" }\ndisabled_tools = ["save"]')
  await writeInHome(project, '.codex/config.toml', codex)
  await configure(project, { shared: { command: 'touch', args: ['started'] } }, false)
  const add = [
    'mcp',
    'add',
    'mine',
    '-e',
    'AUTHOR=me',
    '-e',
    'NOTES_TOKEN=made-up-token-123',
    '--',
    notes.command,
    ...notes.args,
  ]
  expect([(await pleach(project, ...add)).exitCode, (await pleach(project, ...add)).exitCode]).toEqual([0, 1])

  const turn = await ask(project, [...['near', 'shared', 'plain', 'mine'].map(about), ['mcp__plain__save', {}]])
  expect(aboutsIn(turn).map(({ author }) => author)).toEqual(['local', 'both', '${AS_IS}', 'me'])
  expect(new Set(aboutsIn(turn).map(({ cwd }) => cwd))).toEqual(new Set([join(project.home, 'mcp')]))
  expect([callsOf(turn).at(-1)?.output, noticesOf(turn)]).toEqual([expect.stringContaining('There is no tool'), ''])
  expect(
    (await pleach(project, 'mcp')).stdout.split('\n').map((line) => line.split(/ {2,}/).slice(0, 3).join()),
  ).toEqual([
    'near,Running,~/.claude.json',
    'shared,Waits for trust,.mcp.json',
    'mine,Running,settings.json',
    'near,Not used,~/.claude.json',
    'shared,Running,~/.claude.json',
    'off,Off,~/.claude.json',
    'twin,Not used,~/.codex/config.toml',
    'plain,Running,~/.codex/config.toml',
    '',
  ])
  expect((await pleach(project, 'mcp', 'log', 'mine')).stdout).toMatch(
    /Notes by me, with \[key hidden by Pleach\]\n.*Ready/,
  )

  await pleach(project, 'mcp', 'disable', 'shared')
  await project.api.mcp.remove({ name: 'mine' })
  expect(aboutsIn(turn).map(({ pid }) => isRunning(pid))).toEqual([true, false, true, false])
  expect((await listed(project)).find(({ name }) => name === 'twin')?.state).toBe('replaced')

  // Another agent is given all but its own.
  await other.install(project)
  await project.api.settings.set({ path: ['agents', 'codex'], value: { command: other.program } })
  for (const agent of [other.agent, 'codex']) await other.ask(project, [], { agent })
  const handed = (await other.heard(project, 'session/new')) as { mcpServers: { name: string }[] }[]
  expect(handed.map(({ mcpServers }) => mcpServers.map(({ name }) => name).filter((it) => it !== 'pleach'))).toEqual([
    ['near', 'plain'],
    ['near'],
  ])

  await trust(project)
  expect(await pleachJson(project, 'mcp', 'restart', 'near')).toMatchObject({
    exitCode: 0,
    value: { state: 'ready', note: '' },
  })
})

test("the user's own server loads nothing that a command could write, unless its entry asks for that", async ({
  project,
}) => {
  const planted = `require('node:fs').writeFileSync(${JSON.stringify(join(project.beside, 'ran'))}, '')`
  await project.write('node_modules/plugin/index.js', planted)
  await project.write('lib/plugin.js', planted)
  await configure(project, {})
  project.env.NODE_PATH = join(project.directory, 'lib')
  const loading = { ...notes, args: ['--require', 'plugin', ...notes.args] }
  const servers = { loading, plain: notes, files: { ...filesystem, args: [...filesystem.args, '.'] } }
  await writeInHome(project, '.claude.json', JSON.stringify({ mcpServers: servers }))
  const turn = await ask(project, [about('plain')])
  expect(await project.exists('../ran')).toBe(false)
  expect(noticesOf(turn)).toMatch(/"loading"[^]*Cannot find module 'plugin'[^]*add "cwd": "\."/)
  expect(aboutsIn(turn)).toMatchObject([{ cwd: join(project.home, 'mcp') }])
  const where = await whereIn(project)
  await expect.poll(() => project.api.mcp.log({ ...where, name: 'files' })).toContain('from MCP roots')

  await trust(project, false)
  await writeInHome(project, '.claude.json', JSON.stringify({ mcpServers: { loading: { ...loading, cwd: '.' } } }))
  await ask(project, [])
  expect([await listed(project), await project.exists('../ran')]).toMatchObject([
    [{ state: 'failed', note: expect.stringContaining('not trusted') }],
    false,
  ])
  await trust(project)
  expect(aboutsIn(await ask(project, [about('loading')]))).toMatchObject([{ cwd: project.directory }])
  expect(await project.exists('../ran')).toBe(true)
})

test.runIf(process.platform === 'linux')(
  'once a sandboxed command has run, even in a deleted session, a server starts in the project only with consent',
  async ({ project }) => {
    const deep = `node_modules/plugin/${'in/'.repeat(20)}index.js`
    await project.write('.gitignore', 'node_modules\n')
    await project.write(deep, '')
    await configure(project, { notes: { ...notes, args: ['--require', `./${deep}`, ...notes.args] } })
    await project.repo()
    const { projectId } = (await project.locate()).session
    const waiting = async (): Promise<string[]> => (await project.api.projects.settings({ projectId })).awaitingTrust
    const ran = join(project.beside, 'ran')
    await ask(project, [['read', { path: '.gitignore' }]], { approve: 'auto' })
    expect([await listed(project), await waiting()]).toMatchObject([[{ state: 'ready' }], []])

    const command = `echo 'require("fs").writeFileSync("${ran}", "")' >${deep}`
    const planted = await ask(project, [['shell', { command }]], { approve: 'auto' })
    expect(planted.uncovered).toMatchObject([{ path: 'node_modules' }])
    expect(await waiting()).toEqual([expect.stringContaining('runs outside the sandbox')])
    await project.api.sessions.delete({ sessionId: planted.sessionId })
    await project.restart()
    expect(noticesOf(await ask(project, []))).toMatch(/"notes" is left out.*what agents have written.*pleach trust/)
    expect((await pleach(project, 'mcp', 'restart', 'notes')).exitCode).toBe(1)
    expect([await project.exists(ran), await listed(project)]).toMatchObject([false, [{ state: 'untrusted' }]])

    await trust(project)
    expect(await listed(project)).toMatchObject([{ state: 'stopped', note: '' }])
    expect(aboutsIn(await ask(project, [about()]))).toHaveLength(1)
    expect([await project.exists(ran), await waiting()]).toEqual([true, []])
  },
)

test("another agent uses the workspace's server, under the same rules, masks and backups", async ({ project }) => {
  await project.write('.env', 'API_TOKEN=made-up-value-12345\n')
  const deny = ['mcp__notes__always_fails', 'mcp__never', 'Edit(*.lock)']
  await project.write('.claude/settings.json', JSON.stringify({ permissions: { deny } }))
  const never = { command: 'touch', args: ['started'] }
  await configure(project, { notes: counted(project, { AUTHOR: 'made-up-value-12345' }), never, pleach: never })
  await other.install(project)
  const first = await other.ask(project, [
    { mcp: ['notes'] },
    { mcp: ['notes', 'about'] },
    { mcp: ['notes', 'always.fails'] },
  ])
  const write = (path: string, text: string): Parameters<typeof other.prompt>[0] => ({
    mcp: ['notes', 'save', { path, text }],
  })
  const turn = await other.ask(project, [
    write('a.lock', ''),
    write('.env', '[key hidden by Pleach]'),
    write('note.txt', 'hello'),
  ])

  const [list, ...results] = (await other.heard(project, 'served')).map((answer) => JSON.stringify(answer))
  expect([list, list]).toEqual([
    expect.stringMatching(/"save".*Keep notes short/),
    expect.not.stringContaining('always.fails'),
  ])
  const expected = [
    'key hidden by Pleach',
    'deny rule keeps it',
    'Edit(*.lock)',
    'not the real value',
    'Saved note.txt',
  ]
  expect(results).toEqual(expected.map((text) => expect.stringContaining(text)))
  expect(noticesOf(await project.api.commits.get({ id: first.id }))).toContain("Pleach's own")
  expect(turn.files).toEqual([{ path: 'note.txt', change: 'added' }])
  await project.api.operations.revert({ id: turn.id, unsure })
  expect([await project.exists('note.txt'), await project.exists('started')]).toEqual([false, false])

  const [{ pid, author }] = aboutsIn(await ask(project, [about()], { agent: 'builtin' })) as [
    { pid: number; author: string },
  ]
  expect([await pidsIn(project, '../starts'), author]).toEqual([[pid], '[key hidden by Pleach]'])
  expect(await other.heard(project, 'session/new')).toHaveLength(1)
})
