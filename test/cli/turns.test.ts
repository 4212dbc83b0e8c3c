import { once } from 'node:events'
import { spawn } from '@lydell/node-pty'
import { expect, onTestFinished } from 'vitest'
import { entryPoint } from '../../electron/system/entry-points.ts'
import { pleach, pleachJson } from '../support/cli.ts'
import { patiently } from '../support/host.ts'
import { script, startScriptedModel } from '../support/model.ts'
import { test, type TestProject } from '../support/project.ts'

const waitForGo = 'echo x >started; until [ -e ../go ]; do sleep 0.05; done'

async function useModel(project: TestProject): Promise<void> {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
}

function onTerminal(
  project: TestProject,
  ...args: string[]
): { screen(): string; type(text: string): void; exited: Promise<number> } {
  const terminal = spawn(process.execPath, [entryPoint('cli'), ...args], { cwd: project.directory, env: project.env })
  let screen = ''
  terminal.onData((text) => (screen += text))
  const exited = new Promise<number>((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode)))
  return { screen: () => screen, type: (text) => terminal.write(text), exited }
}

test("a command's output is printed as it comes, once, and without escapes", async ({ project }) => {
  const command = pleach(project, 'exec', '--', 'sh', '-c', `printf '\\033[31mfirst\\n'; ${waitForGo}; printf second`)
  let printed = ''
  command.stdout.on('data', (chunk: Buffer) => (printed += chunk.toString()))
  await expect.poll(() => printed, patiently).toBe('first\n')
  await project.write('../go', '')
  const { exitCode, stdout, stderr } = await command
  expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: 'first\nsecond\n' })
  expect(stderr).toMatch(/^Turn \w{8} done\.\n {2}A started\n$/)
})

test("a command gets its own flags and the caller's variables, but not git's, and its failure is the turn's", async ({
  project,
}) => {
  Object.assign(project.env, { MINE: 'mine', GIT_DIR: '/elsewhere' })
  const turn = await pleachJson(project, 'exec', '--', 'sh', '-c', 'echo "$MINE[$GIT_DIR]$0" >seen; exit 4', '--json')
  expect(turn).toMatchObject({ exitCode: 1, value: { status: 'failed', files: [{ path: 'seen' }] } })
  expect(await project.read('seen')).toBe('mine[]--json\n')
})

test('output that is too long to be stored is still printed to its end', async ({ project }) => {
  const { stdout } = await pleach(project, 'exec', '--', 'seq', '100000')
  expect(stdout.trimEnd().split('\n').map(Number)).toEqual(Array.from({ length: 100_000 }, (_, index) => index + 1))
})

test('a turn that waits for its model says why', async ({ project }) => {
  await useModel(project)
  const command = pleach(project, 'run', script({ status: 429, message: 'Slow down.' }))
  const [note] = await once(command.stderr, 'data')
  command.kill('SIGINT')
  await command
  expect(String(note)).toMatch(/again in \d+/)
})

test('the reply is the output, and tool calls are notes', async ({ project }) => {
  await useModel(project)
  const { stdout, stderr } = await pleach(
    project,
    'run',
    script(['write', { path: 'a.txt', content: 'a' }], 'All \x1b[2Jset.'),
  )
  expect(stdout).toBe('All set.\n')
  expect(stderr).toMatch(/^> write a\.txt\nTurn/)
})

test('without a terminal, what needs approval is refused, and the turn fails with the way out', async ({ project }) => {
  await useModel(project)
  const { value } = await pleachJson(
    project,
    'run',
    '--approve',
    'edits',
    script(['shell', { command: 'touch made' }], 'Fine.'),
  )
  expect(value).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('--approve auto'),
    text: 'Fine.',
    files: [],
  })
  expect(await project.exists('made')).toBe(false)
})

test('on a terminal, approvals are asked, and only yes is yes', async ({ project }) => {
  await useModel(project)
  const terminal = onTerminal(
    project,
    'run',
    '--approve=edits',
    script(
      ['shell', { command: 'touch one' }],
      ['shell', { command: 'touch two' }],
      ['shell', { command: 'touch three' }],
    ),
  )
  await expect.poll(terminal.screen, patiently).toMatch(/touch one\s+\[y = yes/)
  terminal.type('y\r')
  await expect.poll(terminal.screen, patiently).toMatch(/touch two\s+\[y = yes/)
  terminal.type('\r')
  await expect.poll(terminal.screen, patiently).toMatch(/touch three\s+\[y = yes/)
  terminal.type('yesterday it broke\r')
  expect(await terminal.exited).toBe(0)
  expect(terminal.screen()).toContain('and said: yesterday it broke')
  expect([await project.exists('one'), await project.exists('two')]).toEqual([true, false])
})

test('on a terminal, a question and a plan are asked, and another terminal steers the turn', async ({ project }) => {
  await useModel(project)
  const terminal = onTerminal(
    project,
    'run',
    '--plan',
    script(
      ['todo', { items: [{ text: 'Ask', status: 'in_progress' }] }],
      ['ask_user', { question: 'Which?', choices: ['Red', 'Blue'] }],
      ['propose_plan', { plan: 'Paint it.' }],
    ),
  )
  await expect.poll(terminal.screen, patiently).toMatch(/\[>] Ask.*Which\?\s+1\. Red\s+2\. Blue\s+\[a number/s)
  terminal.type('2\r')
  await expect.poll(terminal.screen, patiently).toMatch(/Paint it\.\s+Accept this plan\?/)
  const steered = await pleachJson(project, 'run', '--steer', script('As you wish.'))
  expect(steered.value).toMatchObject({ status: 'done', text: 'As you wish.' })
  expect(await terminal.exited).toBe(0)
  expect(terminal.screen()).toContain('As you wish.')
  expect((await pleach(project, 'context', (await project.locate()).branch.headId!)).stdout).toContain('answered: Blue')
})

test('under a spending cap, the terminal asks about a model of unknown price', async ({ project }) => {
  await useModel(project)
  await project.api.settings.set({ path: ['limits', 'dollarsPerSession'], value: 5 })
  const terminal = onTerminal(project, 'run', 'Hello')
  await expect.poll(terminal.screen, patiently).toMatch(/scripted, whose price is not known.*\[y = yes, N/s)
  terminal.type('y\r')
  expect(await terminal.exited).toBe(0)
})

test('an approval that is answered in the window is no longer asked, and Ctrl-C ends the next', async ({ project }) => {
  await useModel(project)
  const terminal = onTerminal(
    project,
    'run',
    '--approve=edits',
    script(['shell', { command: 'touch one' }], ['shell', { command: 'touch two' }]),
  )
  await expect.poll(terminal.screen, patiently).toMatch(/touch one\s+\[y = yes/)
  const [item] = await project.api.inbox.list()
  await project.api.inbox.answer({ id: item!.approval!.id, decision: 'allow' })
  await expect.poll(terminal.screen, patiently).toMatch(/touch two\s+\[y = yes/)
  terminal.type('\x03')
  expect(await terminal.exited).toBe(1)
  expect(terminal.screen()).toContain('interrupted')
  expect([await project.exists('one'), await project.exists('two')]).toEqual([true, false])
})

test('Ctrl-C stops the turn, which keeps its files and can be reverted', async ({ project }) => {
  const command = pleach(project, '--json', 'exec', '--', 'sh', '-c', waitForGo)
  await expect.poll(() => project.exists('started'), patiently).toBe(true)
  command.kill('SIGINT')
  const turn = JSON.parse((await command).stdout)
  expect(turn).toMatchObject({ status: 'interrupted', files: [{ path: 'started' }] })
  await project.api.operations.revert({ id: turn.id })
  expect(await project.exists('started')).toBe(false)
})

test("Ctrl-C on a queued turn leaves someone else's running", async ({ project }) => {
  const running = project.exec(waitForGo)
  await expect.poll(() => project.exists('started'), patiently).toBe(true)
  const queued = pleach(project, 'exec', '--', 'touch', 'never')
  await expect.poll(async () => (await project.locate()).branch.queue, patiently).toHaveLength(1)
  queued.kill('SIGINT')
  expect((await queued).exitCode).toBe(1)
  await project.write('../go', '')
  expect((await running).status).toBe('done')
  expect(await project.exists('never')).toBe(false)
})

test('--scratch works in a new project, not in the current folder', async ({ project }) => {
  const { value } = await pleachJson(project, 'run', '--scratch', '!echo a >a.txt')
  expect(value).toMatchObject({
    status: 'done',
    directory: expect.stringContaining(project.home),
    files: [{ change: 'added' }],
  })
  expect(await project.exists('a.txt')).toBe(false)
})

test('a command is known as the turn that runs it, and its result stays out of the inbox', async ({ project }) => {
  const { value } = await pleachJson(project, 'exec', '--', process.execPath, entryPoint('cli'), 'exec', '--', 'true')
  expect(value).toMatchObject({ status: 'failed', text: expect.stringContaining('each would wait for the other') })
  expect(await project.api.inbox.list()).toEqual([])

  const { branch } = await project.locate()
  await project.api.turns.wait(await project.api.turns.send({ branchId: branch.id, prompt: '!true', env: project.env }))
  expect(await project.api.inbox.list()).toMatchObject([{ kind: 'finished' }])
})
