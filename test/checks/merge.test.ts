import { join } from 'node:path'
import { expect, test as pure } from 'vitest'
import { endsEarly, failsAlike } from '../../electron/checks/alike.ts'
import { chatOf } from '../agent/leading.ts'
import { branchesOf, merge, modelInput, script, spawn, test } from '../sessions/story.ts'
import { patiently } from '../support/host.ts'
import { addUser, counter, greetings, rename, setCheck } from './checked-project.ts'

test('the forecast names branches that each pass and fail together, and their merge is refused', async ({
  project,
}) => {
  const { sessionId, branchId } = await greetings(project)
  const [renames, adds] = [await spawn(project, 'rename', rename), await spawn(project, 'adds', addUser)]
  await spawn(project, 'notes', 'touch notes.txt')
  const breakages = async () => (await project.api.checks.list({ sessionId })).breakages
  await expect
    .poll(breakages, patiently)
    .toMatchObject([{ intoId: branchId, branchIds: [renames.branchId, adds.branchId] }])

  expect(await merge(project, ['rename'], { check: true })).toMatchObject({
    status: 'applied',
    check: { status: 'passed' },
  })
  await expect.poll(breakages, patiently).toMatchObject([{ branchIds: [adds.branchId] }])
  expect(await merge(project, ['adds'], { check: true })).toMatchObject({
    status: 'check-failed',
    id: null,
    text: expect.stringContaining('main passes'),
    check: { output: expect.stringContaining('greet: not found') },
  })
  expect(await project.exists('use-b.sh')).toBe(false)
  await project.api.branches.discard({ branchId: adds.branchId })
  await expect.poll(breakages, patiently).toEqual([])
})

test('the forecast says which merges it is still trying', async ({ project }) => {
  const go = join(project.beside, 'go')
  await project.repo()
  // Only the merged files wait.
  const { sessionId } = await setCheck(project, `while [ -e a ] && [ -e b ] && [ ! -e ${go} ]; do sleep 0.1; done`)
  const ids = [(await spawn(project, 'a', 'touch a')).branchId, (await spawn(project, 'b', 'touch b')).branchId]
  const checks = () => project.api.checks.list({ sessionId })
  const marks = Object.fromEntries(ids.map((id) => [id, { status: 'passed' }]))
  await expect.poll(checks, patiently).toMatchObject({ marks, trying: ids })
  await project.write(go, '')
  await expect.poll(checks, patiently).toMatchObject({ breakages: [], trying: [] })
})

test("a model hears of its sub-agent's check, and cannot merge a failure", async ({ project, model: _model }) => {
  await greetings(project)
  const task = script(['write', { path: 'use-b.sh', content: 'wave\n' }])
  await project.run(
    script(['spawn_agent', { label: 'waves', prompt: task }], ['merge_branches', { branches: ['waves'] }]),
  )
  const told = await modelInput(project)
  expect(told).toMatch(/`sh check.sh`, fails on its files:.*wave: not found.*nothing was written.*wave: not found/)
  expect((await chatOf(project)).flatMap(({ parts }) => parts.filter(({ type }) => type === 'notice'))).toMatchObject([
    { text: expect.stringContaining('The merged files fail `sh check.sh`, so nothing was written.') },
  ])
  expect(await project.exists('use-b.sh')).toBe(false)
})

test('an unpreviewed merge may fail as its target did, and writes only what was checked', async ({ project }) => {
  await project.write('.pleach.json', '{"checkCommand":"true"}')
  await project.write('failures', 'old\n')
  await project.repo()
  const merged = async (label: string, line: string) => (await spawn(project, label, line, { merge: true })).merge
  expect(await merged('early', 'touch early')).toMatchObject({
    status: 'check-failed',
    text: expect.stringContaining('trust'),
  })
  await project.api.branches.discard({ branchId: (await branchesOf(project))[1]!.id })

  await setCheck(project, 'date +%T.%N; echo "$PWD/a.js on localhost:$PLEACH_PORT"; cat failures; false')
  expect(await merged('same', 'touch same')).toMatchObject({
    status: 'applied',
    text: expect.stringContaining('just as it did'),
  })
  expect(await merged('worse', 'echo new >>failures')).toMatchObject({
    status: 'check-failed',
    text: expect.stringMatching(/not in the same way[^]*new/),
  })
  expect((await branchesOf(project)).at(-1)?.statusText).toMatch(/^Not merged\. .*same way\.$/)
  await project.api.branches.discard({ branchId: (await branchesOf(project)).at(-1)!.id })

  await setCheck(project, 'echo "ModuleNotFoundError: No module named cart"; false')
  expect(await merged('hidden', 'touch hidden')).toMatchObject({
    status: 'check-failed',
    text: expect.stringContaining('before all tests have run'),
  })
  await project.api.branches.discard({ branchId: (await branchesOf(project)).at(-1)!.id })

  // The check stands in for a user who saves a file while it runs.
  await setCheck(project, '')
  await spawn(project, 'late', 'touch late')
  const { tick, count } = counter(project)
  await setCheck(project, `test -e late || exit 0; ${tick}; touch ${project.directory}/saved; test ! -e saved`)
  expect((await merge(project, ['late'], { check: true })).status).toBe('check-failed')
  expect([await count(), await project.exists('late')]).toEqual([2, false])
})

const tap = (...lines: string[]) => lines.join('\n')

pure.for([
  [
    'times',
    '✖ adds (1.2ms)\nStart at 10:11:12\nDuration 1.5s',
    '✖ adds (30ms)\nStart at 10:11:19\nDuration 980ms',
    true,
  ],
  ['ports and folders', 'EADDRINUSE 127.0.0.1:20010 /tmp/a-x1/f', 'EADDRINUSE 127.0.0.1:20020 /tmp/a-y2/f', true],
  ['another order', 'FAIL a\nFAIL b', 'FAIL b\nFAIL a', true],
  ['a new passing test', '✔ a\n✖ b\nℹ pass 1\nℹ fail 1', '✔ a\n✔ c\n✖ b\nℹ pass 2\nℹ fail 1', true],
  ['the same in TAP', tap('not ok 1 - b', '1..1'), tap('# Subtest: a', 'ok 1 - a', 'not ok 2 - b', '1..2'), true],
  [
    'and in pytest',
    'b.py F [100%]\n==== 1 failed, 2 passed in 0.1s =====',
    'a.py . [50%]\nb.py F [100%]\n==== 1 failed, 3 passed in 12.3s ====',
    true,
  ],
  [
    'a first pass in pytest',
    'collected 1 item\n== 1 failed in 1s ==',
    'collected 2 items\n== 1 failed, 1 passed in 2s ==',
    true,
  ],
  [
    'and in Vitest',
    'Tests  1 failed (1)\n   Duration  3ms (import 21%, tests 7%)',
    'Tests  1 failed | 1 passed (2)\n   Duration  5ms (tests 11%, import 9%)\n\n    Isolate  2 workers spawned',
    true,
  ],
  [
    'a test added to a file, under uv',
    '   Building a @ file://.\n      Built a @ file://.\nInstalled 1 package in 9ms\na.py .F [100%]\nFAILED a.py::b',
    'Installed 2 packages in 1.2s\na.py ..... [ 70%]\n.F [100%]\nFAILED a.py::b',
    true,
  ],
  ['another dot that fails, with no name', 'a.py .F [100%]', 'a.py F. [100%]', false],
  ['a new failure', 'FAIL a', 'FAIL a\nFAIL b', false],
  ['the same line again', 'FAIL a', 'FAIL a\nFAIL a', false],
  ['more failures counted', '1 failed, 3 passed', '2 failed, 2 passed', false],
  ['a test that no longer runs', '✖ a\n✔ b', '✖ a', false],
  ['an earlier end', 'FAIL a\nstatus 1', 'status 1', false],
  ['another status', 'exited with status 1.', 'exited with status 2.', false],
  ['another wrong time', 'expected 5s, got 6s', 'expected 5s, got 9s', false],
  ['another line', 'at a.js:3:1', 'at a.js:9:1', false],
  ['output that was cut', '[9 of 99 characters are cut here. …]', '[9 of 99 characters are cut here. …]', false],
] as const)('comparing failures: %s', ([, earlier, later, isAlike]) => {
  expect(failsAlike({ output: earlier, conclusive: true }, { output: later, conclusive: true })).toBe(isAlike)
})

pure.for([
  ['!!!!!!!! Interrupted: 1 error during collection !!!!!!!!', true],
  ['!!!!!!!! stopping after 1 failures !!!!!!!!', true],
  ['⎯⎯⎯⎯⎯⎯ Failed Suites 1 ⎯⎯⎯⎯⎯⎯⎯', true],
  ["Error: Cannot find module './cart'", true],
  ['FAIL\tshop/cart [build failed]', true],
  ['⎯⎯⎯⎯⎯⎯ Failed Tests 1 ⎯⎯⎯⎯⎯⎯⎯', false],
  ["a.ts(1,8): error TS2307: Cannot find module './cart'", false],
] as const)('a failure that hides others: %s', ([output, hides]) => {
  expect(endsEarly({ output, conclusive: true })).toBe(hides)
})

test('stopping its target ends the check of an unpreviewed merge', async ({ project }) => {
  const { branchId } = await setCheck(project, 'sleep 600')
  const spawned = spawn(project, 'slow', 'touch a', { merge: true })
  await expect.poll(async () => (await branchesOf(project))[0]?.statusText, patiently).toBe('Checking the merged files')
  await project.api.turns.stop({ branchId })
  expect((await spawned).merge).toMatchObject({ status: 'failed', text: expect.stringContaining('stopped') })
  expect(await project.exists('a')).toBe(false)
  // The sub-agent's own check goes on until nobody could want it.
  const underWay = () => project.context.checks.unstored.filter(({ endedAt }) => !endedAt)
  await expect.poll(underWay, patiently).toHaveLength(1)
  await project.api.projects.close({ projectId: (await project.locate()).session.projectId })
  await expect.poll(underWay, patiently).toEqual([])
})
