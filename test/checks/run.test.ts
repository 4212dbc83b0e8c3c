import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { script, spawn, test } from '../sessions/story.ts'
import { patiently } from '../support/host.ts'
import { startScriptedModel } from '../support/model.ts'
import { testInOwnHost } from '../support/project.ts'
import { counter, setCheck } from './checked-project.ts'

test('the same files are checked once, on any node, and every node with them shows it', async ({ project }) => {
  await project.write('.gitignore', '*.log\n.env\n')
  await project.write('.env', 'A=1\n')
  await project.repo()
  const { tick, count } = counter(project)
  const { sessionId, branchId } = await setCheck(
    project,
    `${tick}; cat .env n.txt; grep -qx 2 "$PWD/n.txt" || ls "$PWD/no"`,
  )
  const good = await project.exec('echo 2 >n.txt')
  const bad = await project.exec('echo 3 >n.txt')
  const logged = await project.exec('echo more >debug.log')

  const [one, other] = await Promise.all([1, 2].map(() => project.api.branches.check({ branchId })))
  expect(one).toMatchObject({ status: 'failed', output: expect.stringMatching(/^A=1\n3\n.*'no'/), id: other!.id })
  expect(await project.api.commits.check({ id: bad.id })).toMatchObject({ status: 'failed', reused: true })
  expect(await project.api.commits.check({ id: good.id })).toMatchObject({ status: 'passed', output: 'A=1\n2\n' })
  expect([await count(), await project.read('n.txt')]).toEqual([2, '3\n'])
  const { marks } = await project.api.checks.list({ sessionId })
  expect([good.id, bad.id, logged.id, branchId].map((id) => marks[id]?.status)).toEqual([
    'passed',
    'failed',
    'failed',
    'failed',
  ])

  await project.api.commits.check({ id: good.id, again: true })
  await project.write('.env', 'A=2\n')
  expect((await project.api.commits.check({ id: good.id })).output).toBe('A=2\n2\n')
  expect(await count()).toBe(4)
})

testInOwnHost('a reused worktree holds nothing of the check before, and nobody sees it', async ({ project }) => {
  await project.write('.gitignore', 'dist/\n*.log\n')
  await project.write('src/a.txt', 'a\n')
  await project.repo()
  await project.git('tag', 'v1')
  const { projectId, branchId } = await setCheck(project, '')
  const gitState = () => Promise.all([project.git('for-each-ref'), project.git('worktree', 'list')])
  const before = await gitState()
  const check = async (line: string) =>
    (await project.api.branches.check({ branchId, command: ['sh', '-c', line], again: true })).output
  const look =
    'stat -c %i .; find . -name .git -prune -o -printf "%p %m\\n" | sort; cat src/a.txt; git describe --tags; git status -s'
  const fresh = await check(look)
  expect(fresh).toMatch(/\na\nv1\n$/)

  const litter = 'mkdir -p dist/x new; touch dist/x/y a.log new/b; git init -q inner; echo b >src/a.txt; chmod 500 src'
  expect(await check(`${litter}; git tag -d v1 >/dev/null; git branch mine; git add new; sleep 600 & echo done`)).toBe(
    'done\n',
  )
  expect(await check(look)).toBe(fresh)
  expect(await project.api.processes.list()).toEqual([])
  expect(await project.api.worktrees.list({ projectId })).toEqual([])
  expect(await gitState()).toEqual(before)
  await expect(project.api.branches.check({ branchId })).rejects.toThrow(/names no check command/)

  const shelf = join(project.context.home.root, 'checks')
  expect(readdirSync(shelf)).toHaveLength(1)
  await project.stop()
  expect(readdirSync(shelf)).toEqual([])
  await project.write(join(shelf, 'left-by-a-crash', 'a.txt'), 'a\n')
  await project.restart()
  await expect.poll(() => readdirSync(shelf), patiently).toEqual([])
  const again = await project.api.branches.check({ branchId, command: ['sh', '-c', look] })
  expect(again).toMatchObject({ reused: true, output: fresh })
})

test('checks queue, end with their last caller, and store nothing unless they came to an end', async ({ project }) => {
  await project.api.settings.set({ path: ['limits', 'checks'], value: 1 })
  const { sessionId, branchId } = await setCheck(project, `echo $$ >${project.beside}/pid; echo begun; sleep 600`)
  await project.exec('touch a')
  const callers = [new AbortController(), new AbortController()]
  const waits = callers.map(({ signal }) =>
    project.api.branches.check({ branchId }, { signal }).catch((error) => error),
  )
  const mark = async () => (await project.api.checks.list({ sessionId })).marks[branchId]
  await expect.poll(async () => (await mark())?.status, patiently).toBe('running')
  const { id } = (await mark())!
  await expect.poll(async () => (await project.api.checks.get({ id }))?.output, patiently).toBe('begun\n')
  const next = project.api.branches.check({ branchId, command: ['no-such-program'] })
  const statuses = () => project.context.checks.unstored.map(({ status }) => status).slice(-2)
  await expect.poll(statuses, patiently).toEqual(['running', 'queued'])

  callers[0]!.abort()
  expect(await waits[0]).toMatchObject({ code: 'CancelledError' })
  expect((await mark())?.status).toBe('running')
  callers[1]!.abort()
  expect(await next).toMatchObject({ status: 'failed', conclusive: false })
  expect([await mark(), existsSync(`/proc/${Number(await project.read('../pid'))}`)]).toEqual([undefined, false])
  expect((await project.api.branches.check({ branchId, command: ['no-such-program'] })).reused).toBe(false)

  await project.api.settings.set({ path: ['limits', 'shellSeconds'], value: 0.2 })
  expect(await project.api.branches.check({ branchId })).toMatchObject({
    conclusive: false,
    output: expect.stringMatching(/limit/),
  })
  await project.api.settings.set({ path: ['limits', 'shellSeconds'], value: 600 })
  await setCheck(project, 'true', 'exit 4')
  expect(await project.api.branches.check({ branchId })).toMatchObject({
    conclusive: false,
    output: expect.stringMatching(/start command `exit 4` failed/),
  })
})

testInOwnHost("without a sandbox, a check of an agent's work waits for the user", async ({ project }) => {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
  await project.repo()
  const { tick, count } = counter(project)
  const { sessionId } = await setCheck(project, tick)
  project.context.sandboxSupport.failed('It is broken.')
  const write = (path: string) => script(['write', { path, content: 'x' }])
  const agent = await spawn(project, 'agent', write('a.txt'), { approve: 'edits', merge: true })
  expect(agent.merge).toMatchObject({ status: 'check-failed', text: expect.stringContaining('It is broken.') })
  const statusOf = async (id: string) => (await project.api.checks.list({ sessionId })).marks[id]?.status
  await expect.poll(() => statusOf(agent.branchId), patiently).toBe('held')
  expect([await count(), await project.exists('a.txt')]).toEqual([0, false])
  expect((await project.api.branches.check({ branchId: agent.branchId })).passed).toBe(true)

  const allowed = await spawn(project, 'allowed', write('b.txt'), { approve: 'all' })
  await expect.poll(() => statusOf(allowed.branchId), patiently).toBe('passed')
  await project.api.operations.merge({ into: (await project.locate()).branch.id, branches: ['agent'] })
  const later = await spawn(project, 'later', 'touch c.txt')
  await expect.poll(() => statusOf(later.branchId), patiently).toBe('held')
})

test.runIf(process.platform === 'linux')(
  "a check of an agent's work runs in the sandbox, start command and all",
  async ({ project, model: _model }) => {
    await project.repo()
    const outside = (name: string) => `touch ${project.beside}/${name} 2>/dev/null`
    await setCheck(project, '')
    const { branchId } = await spawn(project, 'agent', script(['write', { path: 'a.txt', content: 'x' }]), {
      approve: 'auto',
    })
    await setCheck(
      project,
      `${outside('checked')}; ls started; ls /tmp/left; touch /tmp/left; git log --format=%H`,
      `${outside('began')}; touch started`,
    )
    const first = await project.api.branches.check({ branchId })
    expect(first).toMatchObject({
      passed: true,
      output: expect.stringContaining(await project.git('rev-parse', 'HEAD')),
    })
    expect((await project.api.branches.check({ branchId, again: true })).output).toBe(first.output)
    expect([await project.exists('../checked'), await project.exists('../began')]).toEqual([false, false])
  },
)
