import { expect, vi } from 'vitest'
import type { TestProject } from '../support/project.ts'
import { merge, modelInput, spawn, test, undo } from './story.ts'

const git = 'git -c user.name=T -c user.email=t@example.invalid'
const lines = (...numbers: unknown[]): string => `${numbers.join('\n')}\n`

/** Upstream has two commits that main lacks, each of which changes the same line. */
async function withUpstream(project: TestProject): Promise<void> {
  await project.write('.gitattributes', '*.txt text eol=crlf\n')
  await project.write('version', lines(1))
  await project.repo()
  await project.git('switch', '-qc', 'upstream')
  for (const version of [2, 3]) {
    await project.write('version', lines(version))
    await project.write(`new/${version}.txt`, 'up\r\n')
    await project.git('add', '-A')
    await project.git('commit', '-qm', `version ${version}`)
  }
  await project.git('switch', '-q', 'main')
  await project.write('local', 'committed\n')
  await project.git('add', '-A')
  await project.git('commit', '-qm', 'local')
}

test.for([
  ['merge upstream', 'merge upstream'],
  ['merge upstream~', 'merge upstream'],
  ['rebase upstream', 'rebase upstream~'],
] as const)('what both sides pulled is no change of theirs: %s and %s', async ([ours, theirs], { project }) => {
  await withUpstream(project)
  await project.write('draft', 'not committed\n')
  const task = await spawn(project, 'task', `${git} ${theirs}; echo task >local; echo task >clash`)
  await project.git(...ours.split(' '))
  await project.git('rm', '-q', 'new/2.txt')
  await project.write('clash', 'main\n')

  const clashes = async () => (await project.api.sessions.get({ sessionId: task.sessionId })).clashes
  if (ours.startsWith('rebase'))
    await vi.waitFor(async () => expect(await clashes()).toMatchObject([{ paths: ['clash'] }]), 60_000)
  expect((await merge(project, ['task'])).conflicts).toMatchObject([{ path: 'clash' }])
  await merge(project, ['task'], { resolve: 'keep' })
  const texts = await Promise.all(['version', 'local', 'draft', 'new/3.txt'].map((path) => project.read(path)))
  expect(texts).toEqual(['3\n', 'task\n', 'not committed\n', 'up\r\n'])
  expect(await project.exists('new/2.txt')).toBe(false)
})

test('two sub-agents that pulled merge into a branch that has not, one after the other', async ({ project }) => {
  await withUpstream(project)
  await spawn(project, 'red', `${git} merge upstream~; echo red >new/2.txt`)
  await spawn(project, 'blue', `${git} merge upstream`)
  for (const label of ['red', 'blue']) expect((await merge(project, [label])).status).toBe('applied')
  expect([await project.read('version'), await project.read('new/2.txt')]).toEqual(['3\n', 'red\n'])
})

test("a merge reads the repository's own attributes, and shows a rename as one", async ({ project }) => {
  await project.write('log', 'start\n')
  await project.write('old', lines(1, 2, 3, 4, 5, 6))
  await project.repo()
  await project.write('.git/info/attributes', 'log merge=union\n')
  const task = await spawn(project, 'task', 'echo task >>log; mv old new; echo 7 >>new')
  await project.write('log', 'start\nmain\n')
  const files = [
    { path: 'log', change: 'modified' },
    { path: 'new', change: 'added', renamedFrom: 'old' },
    { path: 'old', change: 'deleted' },
  ]
  expect(await project.api.review.diff({ scope: { type: 'commit', id: task.id } })).toMatchObject({ files })
  expect(await project.api.review.patch({ id: task.id })).toContain('rename from old\nrename to new')
  expect(await merge(project, ['task'])).toMatchObject({ files, text: expect.stringContaining('2 files') })
  expect(await project.read('log')).toBe('start\nmain\ntask\n')

  const { id: branchId } = (await project.locate()).branch
  const shown = (await project.api.review.diff({ scope: { type: 'branch', branchId } })).files[1]!
  await project.api.operations.revertFile({ branchId, path: 'new', renamedFrom: 'old', blob: shown.after!.blob })
  expect([await project.read('old'), await project.exists('new')]).toEqual([lines(1, 2, 3, 4, 5, 6), false])
})

test('an ignored file that a sub-agent changed is named, and can be brought after its worktree has gone', async ({
  project,
}) => {
  await project.write('.gitignore', '.env*\n*.log\n')
  await project.write('.env', lines('A=1', 'B=1', 'C=1'))
  await project.write('never-copied.log', 'mine\n')
  await project.repo()
  const { session } = await project.locate()
  const settings = { startCommand: 'echo made >start.log' }
  await project.api.projects.saveSettings({ projectId: session.projectId, settings })
  const task = await spawn(project, 'task', 'echo NEW=2 >>.env; echo x >a.txt')
  await project.write(`${task.directory}/.env.local`, 'by hand\n')
  await project.write('.env', lines('A=9', 'B=1', 'C=1'))

  const how = 'pleach merge task --with-ignored'
  expect(await merge(project, ['task'])).toMatchObject({
    files: [{ path: 'a.txt' }],
    ignored: [
      { path: '.env', change: 'modified', brought: false },
      { path: '.env.local', change: 'added' },
    ],
    skipped: [{ reason: expect.stringContaining(`${how} .env`) }, { path: '.env.local' }],
  })
  expect(await modelInput(project)).toMatch(new RegExp(`not merged: .env, .env.local.*${how}`))
  expect(await project.exists(task.directory)).toBe(false)

  const again = await merge(project, ['task'], { withIgnored: ['.env', 'typo'] })
  expect(again.skipped).toMatchObject([{ path: '.env.local' }, { path: 'typo' }])
  expect(await project.read('.env')).toBe(lines('A=9', 'B=1', 'C=1', 'NEW=2'))
  expect((await merge(project, ['task'], { dryRun: true })).ignored).toMatchObject([{ path: '.env.local' }])
  await undo(project)
  expect(await project.read('.env')).toBe(lines('A=9', 'B=1', 'C=1'))
  await merge(project, ['task'], { withIgnored: ['.'] })
  expect([await project.read('.env.local'), await project.read('never-copied.log')]).toEqual(['by hand\n', 'mine\n'])
})

test('two sub-agents each add a dependency, and npm writes the lock file anew without running a script', async ({
  project,
}) => {
  Object.assign(project.env, { npm_config_offline: 'true', npm_config_update_notifier: 'false' })
  const trace = `${project.beside}/ran`
  const scripts = { preinstall: `touch ${trace}`, prepare: `touch ${trace}` }
  for (const name of ['left', 'right'])
    await project.write(`app/${name}/package.json`, JSON.stringify({ name, version: '1.0.0' }))
  await project.write('app/package.json', `${JSON.stringify({ name: 'app', scripts }, null, 2)}\n`)
  const install = 'cd app; npm install --package-lock-only --ignore-scripts --no-audit'
  await project.repo()
  await project.exec(install)
  await Promise.all(['right', 'left'].map((name) => spawn(project, name, `${install} ./${name}`)))
  const { session, branch } = await project.locate()
  const { projectId } = session
  await project.api.projects.saveSettings({ projectId, settings: { startCommand: `touch ${trace}` } })

  const [branches, path] = [['right', 'left'], 'app/package-lock.json']
  const { plan, conflicts } = await merge(project, branches)
  expect(conflicts).toMatchObject([{ path, regenerateWith: 'npm' }])
  const regenerate = (env = {}) =>
    project.api.operations.regenerateLockFile({ into: branch.id, branches, path, env: { ...project.env, ...env } })
  expect(await regenerate({ npm_config_workspace: 'none' })).toMatchObject({
    blob: null,
    output: expect.stringContaining('No workspaces found'),
  })
  const { blob } = await regenerate()
  expect(await project.api.worktrees.list({ projectId })).toHaveLength(2)
  await merge(project, branches, { plan, resolutions: { [path]: { blob } } })

  const dependencies = { left: 'file:left', right: 'file:right' }
  expect(await project.read('app/package.json')).toBe(
    `${JSON.stringify({ name: 'app', scripts, dependencies }, null, 2)}\n`,
  )
  expect(JSON.parse(await project.read(path)).packages).toMatchObject({
    '': { dependencies },
    'node_modules/left': { link: true },
    'node_modules/right': { link: true },
  })
  expect(await project.exists(trace)).toBe(false)
})
