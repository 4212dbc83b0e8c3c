import { readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { script, startScriptedModel, textOf } from '../support/model.ts'
import { isRunning } from '../support/processes.ts'
import { readFiles, test, type KillableProject } from './killable.ts'
import { seed } from './scenarios.ts'

/** A shell line that changes a file, and then waits beside a child that ignores polite signals. */
function hanging(project: KillableProject): string {
  const pids = join(project.root, 'pids')
  return `echo half > kept/0.txt; (trap '' TERM HUP; exec sleep 600) & echo $PPID $$ $! > ${pids}.new; mv ${pids}.new ${pids}; wait`
}

/** Kills the host once the line above hangs, and expects the next one to have ended its processes. */
async function killAndRecover(project: KillableProject): Promise<void> {
  await expect.poll(() => project.exists('../pids')).toBe(true)
  const pids = (await project.read('../pids')).split(' ').map(Number)
  expect(pids.filter(isRunning)).toEqual(pids)
  await project.end('SIGKILL')
  await project.start()
  await expect.poll(() => pids.filter(isRunning)).toEqual([])
}

test('a killed command is closed as interrupted, leaves no process, and is reverted', async ({ project }) => {
  await seed(project)
  const start = await readFiles(project.directory)
  await project.start()
  const id = await project.send(`!${hanging(project)}`)
  await killAndRecover(project)

  expect(await project.api.commits.get({ id })).toMatchObject({
    status: 'interrupted',
    previewRevert: true,
    parts: [{ output: expect.stringContaining('while this call ran') }],
    files: [{ path: 'kept/0.txt', change: 'modified' }],
  })
  await project.api.operations.revert({ id })
  expect(await readFiles(project.directory)).toEqual(start)
})

test('a killed check leaves no process, result or worktree, and runs anew', async ({ project }) => {
  await seed(project)
  const start = await readFiles(project.directory)
  await project.start()
  const { session, branch } = await project.locate()
  const checkCommand = `test -e ${project.root}/pids && exec cat kept/0.txt; ${hanging(project)}`
  await project.api.projects.saveSettings({ projectId: session.projectId, settings: { checkCommand } })
  const check = () => project.api.branches.check({ branchId: branch.id })
  await Promise.all([expect(check()).rejects.toMatchObject({ code: 'HostError' }), killAndRecover(project)])

  expect((await project.api.checks.list({ sessionId: session.id })).marks).toEqual({})
  await expect.poll(() => readdir(join(project.home, 'checks'))).toEqual([])
  expect(await check()).toMatchObject({ passed: true, reused: false, output: await project.read('kept/0.txt') })
  expect(await readFiles(project.directory)).toEqual(start)
})

test('what a killed command moved in stays, and what it grew past the limit goes back', async ({ project }) => {
  await project.write('../album/scan.pdf', 'the only copy\n')
  await seed(project)
  const start = await readFiles(project.directory)
  await project.start()
  await project.api.settings.set({ path: ['limits', 'fileMegabytes'], value: 0.001 })
  const id = await project.send(`!mv ../album .; mv doomed renamed; seq 999 >>run.sh; ${hanging(project)}`)
  await killAndRecover(project)

  expect((await project.api.operations.revert({ id })).skipped).toMatchObject([{ path: 'album' }])
  expect(await project.read('album/scan.pdf')).toBe('the only copy\n')
  await rm(join(project.directory, 'album'), { recursive: true })
  expect(await readFiles(project.directory)).toEqual(start)
})

test("a killed agent's open tool call gets a result, so the next turn works", async ({ project }) => {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
  await seed(project)
  const start = await readFiles(project.directory)
  await project.start()
  const steps = [
    ['write', { path: 'first.txt', content: 'first\n' }],
    ['shell', { command: hanging(project) }],
  ]
  const id = await project.send(`script: ${JSON.stringify(steps)}`)
  await killAndRecover(project)

  const { parts, files } = await project.api.commits.get({ id })
  expect(parts.filter(({ type }) => type === 'tool')).toMatchObject([{ status: 'done' }, { status: 'failed' }])
  expect(files.map(({ path }) => path)).toEqual(['first.txt', 'kept/0.txt'])
  // The model refuses a history in which a call has no result.
  expect(await project.api.turns.wait({ id: await project.send('Go on') })).toMatchObject({ status: 'done' })
  await project.api.operations.revert({ id })
  expect(await readFiles(project.directory)).toEqual(start)
})

test('an edit that had ended before the kill reads as done, to the model too', async ({ project }) => {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
  await project.start()
  const thinksForEver = ['read', { path: 'first.txt' }, 600_000] as const
  const id = await project.send(script(['write', { path: 'first.txt', content: 'first\n' }], thinksForEver))
  const results = (): string[] =>
    model.requests.flatMap(({ messages }) => messages.filter(({ role }) => role === 'tool').map(textOf))
  await expect.poll(results).toHaveLength(1)
  await project.end('SIGKILL')
  await project.start()

  expect((await project.api.commits.get({ id })).parts.filter(({ type }) => type === 'tool')).toMatchObject([
    { status: 'done' },
  ])
  await project.api.turns.wait({ id: await project.send('Go on') })
  expect(results()).toEqual([results()[0], results()[0]])
})

test('what a command printed before it fell quiet outlives a kill', async ({ project }) => {
  await project.start()
  const id = await project.send('!echo first; sleep 0.1; echo second of $((1 + 1)); sleep 600')
  // Only the file shows what is saved: a running host answers from its memory.
  await expect.poll(() => project.read('../data/pleach.db-wal')).toContain('second of 2')
  await project.end('SIGKILL')
  await project.start()

  const { messages } = await project.api.commits.context({ id })
  expect(messages.at(-1)!.message).toMatchObject({ text: expect.stringContaining('first\nsecond') })
})

test("a killed sub-agent's work is kept, and can be merged", async ({ project }) => {
  await seed(project)
  await project.start()
  const into = (await project.locate()).branch.id
  const { branch } = await project.api.turns.spawn({ branchId: into, prompt: `!${hanging(project)}`, env: project.env })
  await killAndRecover(project)

  const { branches } = await project.api.sessions.get({ sessionId: branch.sessionId })
  expect(branches.find(({ id }) => id === branch.id)?.status).toBe('interrupted')
  await project.api.operations.merge({ into, branches: [branch.id], env: project.env })
  expect(await project.read('kept/0.txt')).toBe('half\n')
})

test("a killed host's Agent Client Protocol agent does not live on", async ({ project }) => {
  await project.start()
  const command = [process.execPath, join(import.meta.dirname, '../protocols/scripted-agent.ts')]
  await project.api.settings.set({ path: ['agents', 'scripted'], value: { command } })
  await project.api.branches.configure({ branchId: (await project.locate()).branch.id, agent: 'scripted' })
  const id = await project.send('do: [{"write":"half.txt","text":"half"},{"hang":"for ever"}]')
  const requests = join(project.env.HOME!, 'scripted-agent', 'requests')
  await expect.poll(() => project.read(requests)).toContain('pids')
  await project.write('../pids', /"pids":\[(.*)\]/.exec(await project.read(requests))![1]!.replace(',', ' '))
  await killAndRecover(project)

  await project.api.operations.revert({ id })
  expect(await readFiles(project.directory)).toEqual({})
})

test('after a crash a steering message is unsent, and the model hears which sub-agent never reported', async ({
  project,
}) => {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
  await seed(project)
  await project.start()
  const slow = ['spawn_agent', { label: 'slow', prompt: script(['read', {}, 600_000]), background: true }] as const
  await project.send(script(slow, ['shell', { command: hanging(project) }]))
  await expect.poll(() => project.exists('../pids')).toBe(true)
  const branchId = (await project.locate()).branch.id
  await project.api.turns.send({ branchId, prompt: 'Mind the tabs.', steer: true, env: project.env })
  await killAndRecover(project)

  expect((await project.api.branches.draft({ branchId })).returned).toMatchObject([{ text: 'Mind the tabs.' }])
  await project.api.turns.wait({ id: await project.send('Go on.') })
  expect(model.requests.at(-1)!.messages.slice(-2).map(textOf)).toEqual([
    expect.stringContaining('stopped before sub-agent "slow" had reported'),
    'Go on.',
  ])
})
