import { once } from 'node:events'
import { readdirSync, statSync } from 'node:fs'
import { link, readdir, realpath, rm, symlink, utimes } from 'node:fs/promises'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished } from 'vitest'
import type { TurnResult } from '../../shared/sessions.ts'
import { startScriptedModel } from '../support/model.ts'
import { test, testInOwnHost, type TestProject } from '../support/project.ts'
import { create, local, remove, reset, undo, writeScript } from './worktree-steps.ts'

/** A sub-agent that runs a shell line, with what it printed. */
async function spawn(
  project: TestProject,
  line: string,
  { env = {}, from }: { env?: Record<string, string>; from?: string } = {},
): Promise<TurnResult & { printed: string; id: string; branchId: string }> {
  const branchId = from ?? (await project.locate()).branch.id
  const command = ['bash', '-c', `{ ${line}\n} >'${project.beside}/printed' 2>&1`]
  const { id, branch } = await project.api.turns.spawn({ branchId, command, env: { ...project.env, ...env } })
  const result = await project.api.turns.wait({ id })
  return { ...result, id, branchId: branch.id, printed: await project.read('../printed') }
}

test("a sub-agent has Node's dependencies to itself, and they lead to its own code", async ({ project }) => {
  const { directory: parent, beside } = project
  await project.write('.gitignore', '/node_modules/\npackages/*/node_modules/*\n')
  await project.write('packages/lib/index.js', 'module.exports = "parent"\n')
  await project.repo()
  await project.write('../store/index.js', 'module.exports = 42\n')
  await project.write('../linked/index.js', 'module.exports = "outside"\n')
  await project.write('node_modules/.cache/paths', parent)
  await project.write('node_modules/dep/package.json', '{}')
  await project.write('packages/lib/node_modules/inner/index.js', '')
  await link(join(beside, 'store/index.js'), join(parent, 'node_modules/dep/index.js'))
  const links = { lib: '../packages/lib', absolute: join(parent, 'packages/lib'), linked: '../../linked' }
  for (const [name, target] of Object.entries(links)) await symlink(target, join(parent, 'node_modules', name))
  await writeScript(project, 'node_modules/.bin/shim', `export NODE_PATH="${parent}/node_modules:/x"; echo $NODE_PATH`)
  await execa('mkfifo', [join(parent, 'node_modules/pipe')])

  const env = { PATH: `${parent}/node_modules/.bin:${project.env.PATH}`, NODE_PATH: `${parent}/packages` }
  const { directory, printed, files } = await spawn(
    project,
    `echo 'module.exports = "own"' >packages/lib/index.js
    node -p '["dep", "lib", "absolute", "linked"].map(require).join()'; shim; echo $NODE_PATH
    ls -A node_modules packages/lib/node_modules | xargs; echo broken >>node_modules/dep/index.js`,
    { env },
  )
  expect(printed.split('\n')).toEqual([
    '42,own,own,outside',
    `${directory}/node_modules:/x`,
    `${directory}/packages`,
    'node_modules: .bin absolute dep lib linked packages/lib/node_modules: inner',
    '',
  ])
  expect(files.map(({ path }) => path)).toEqual(['packages/lib/index.js'])
  expect(await project.read('../store/index.js')).toBe('module.exports = 42\n')

  // A worktree that is used again gets the parent's present, whatever happened to either.
  await project.write('node_modules/new/index.js', 'new')
  await rm(join(parent, 'node_modules/linked'))
  const workspaceAt = (folder: string) => project.context.workspaces.get(project.context.db.workspaces.at(folder)!.id)
  expect(await workspaceAt(directory).refreshDependencies(workspaceAt(parent), project.env)).toEqual([])
  expect(await readdir(join(directory, 'node_modules'))).toEqual(['.bin', 'absolute', 'dep', 'lib', 'new'])
  expect(await project.read(join(directory, 'node_modules/dep/index.js'))).toBe('module.exports = 42\n')
})

test.for([
  ['in the project', '.venv', '.venv'],
  ['outside it', '../env', '.venv'],
] as const)(
  'a Python environment %s is copied, and runs the code of each worktree',
  async ([, at, copy], { project }) => {
    const parent = project.directory
    const venv = join(parent, at)
    await project.write('.gitignore', `__pycache__/\n_version.py\n${at === '.venv' ? '.venv/\n' : ''}`)
    await project.write('src/shop/__init__.py', 'from ._version import v\nwho = "parent"\n')
    await project.repo()
    await project.write('src/shop/_version.py', 'v = 1\n')
    await execa('python3', ['-m', 'venv', '--without-pip', venv])
    const packages = join(venv, 'lib', readdirSync(join(venv, 'lib'))[0]!, 'site-packages')
    await project.write(join(packages, '__editable__.shop.pth'), `${parent}/src\n`)
    await writeScript(project, join(venv, 'bin/shop'), '')
    await project.write(join(venv, 'bin/shop'), `#!${venv}/bin/python\nimport shop, sys\nprint(shop.who, sys.prefix)\n`)

    const env = { VIRTUAL_ENV: `${parent}/${at}`, PATH: `${parent}/${at}/bin:${project.env.PATH}` }
    const show = 'shop; echo $VIRTUAL_ENV $PYTHONPATH; . .venv/bin/activate; echo $VIRTUAL_ENV; git status --short'
    const child = await spawn(project, `sed -i s/parent/child/ src/shop/__init__.py; ${show}`, { env })
    const grandchild = await spawn(project, `sed -i s/child/grandchild/ src/shop/__init__.py; ${show}`, {
      env,
      from: child.branchId,
    })
    for (const [who, { directory, printed }] of Object.entries({ child, grandchild })) {
      const own = join(directory, copy)
      expect(printed).toBe(`${who} ${own}\n${own}\n${own}\n M src/shop/__init__.py\n`)
    }

    // With no room for a copy, the environment is shared and the code is still the worktree's own.
    await project.api.settings.set({ path: ['limits', 'dependencyGigabytes'], value: 1e-9 })
    const line = 'sed -i s/parent/bare/ src/shop/__init__.py; shop'
    const bare = await spawn(project, line, { env })
    expect(bare.printed).toBe(`bare ${await realpath(venv)}\n`)
    expect(project.context.db.workspaces.at(bare.directory)?.message).toMatch(
      /^\.venv was not copied: .*dependencyGigabytes/,
    )
  },
)

testInOwnHost('spares are used and kept true, and only a changed copy goes to the trash', async ({ project }) => {
  const { dependencies } = project.context
  await project.write('.gitignore', 'node_modules/\n')
  await project.repo()
  for (let index = 0; index < 500; index++) await project.write(`node_modules/p${index % 10}/${index}.js`, '1.0.0')
  const file = 'node_modules/p0/0.js'
  await utimes(join(project.directory, file), 1, 1)
  const first = await create(project)
  await dependencies.stocked()
  const spares = dependencies.shelf.spares().map((spare) => dependencies.shelf.placeOf(spare).folder)
  const inodes = spares.map((folder) => statSync(join(folder, 'p1/1.js')).ino)
  expect(inodes).toHaveLength(2)
  expect((await project.api.storage.usage()).dependencyBytes).toBeGreaterThanOrEqual(3 * 500 * 4096)

  // As Yarn upgrades a package, and as a crash leaves a spare.
  await project.write(file, '1.0.1')
  await utimes(join(project.directory, file), 1, 1)
  for (const folder of spares) await rm(join(folder, 'p2'), { recursive: true })
  for (const folder of spares) await project.write(join(folder, 'p3/3.js'), '1.0')
  const second = await create(project)
  const expectWhole = (directory: string) =>
    execa('diff', ['-r', 'node_modules', join(directory, 'node_modules')], { cwd: project.directory })
  await expectWhole(second.directory)
  expect(inodes).toContain(statSync(join(second.directory, 'node_modules/p1/1.js')).ino)

  const trashed = (): string[] =>
    readdirSync(join(project.home, 'trash'), { recursive: true, encoding: 'utf8' }).filter((path) =>
      path.endsWith('/0.js'),
    )
  await reset(project, first.directory)
  await expectWhole(first.directory)
  await remove(project, second.directory)
  expect(trashed()).toEqual([])
  await undo(project)
  await expectWhole(second.directory)

  await project.write(join(second.directory, file), 'mended')
  await remove(project, second.directory)
  expect(trashed()).toHaveLength(1)
  await undo(project)
  expect(await project.read(join(second.directory, file))).toBe('mended')

  await dependencies.stocked()
  await project.api.settings.set({ path: ['limits', 'spares'], value: 0 })
  await project.api.storage.clean()
  expect((await readdir(join(project.home, 'dependencies'))).filter((name) => !name.endsWith('.ledger'))).toEqual([])

  // Cancelled as the copy begins.
  const cancel = new AbortController()
  await rm(join(first.directory, 'node_modules'), { recursive: true })
  const task = { signal: cancel.signal, step: () => cancel.abort(), finish() {}, cancelled: () => true }
  await expect(dependencies.supply(first, { parent: project.directory, env: {} }, task)).rejects.toThrow('aborted')
  expect(await project.exists(join(first.directory, 'node_modules'))).toBe(false)
  await project.api.worktrees.retrySetup({ workspaceId: first.id })
  await project.context.workspaces.get(first.id).ready()
  await expectWhole(first.directory)
})

test('a change of a lock file brings an offer to install, and the model knows its workspace', async ({ project }) => {
  const model = await startScriptedModel()
  onTestFinished(model.close)
  await writeScript(project, join(project.root, 'bin/npm'), 'test -e ../online && echo "$@" >>../ran')
  Object.assign(project.env, model.env, { PATH: `${project.root}/bin:${project.env.PATH}` })
  await project.write('.gitignore', 'node_modules/\n')
  await project.write('package.json', '{ "scripts": { "test": "node --test" } }')
  await project.write('package-lock.json', '{}\n')
  await project.repo()
  await project.write('node_modules/.package-lock.json', '{}\n')
  const { id: workspaceId, projectId } = await local(project)
  const { api, context } = project
  const settings = await api.projects.proposeCommands({ projectId })
  await api.projects.saveSettings({ projectId, settings })

  // Another program has a port of the range that would be next.
  const taken = context.db.workspaces.freePort()
  const server = createServer().listen(taken + 3, '127.0.0.1')
  onTestFinished(() => void server.close())
  await Promise.allSettled([once(server, 'listening')])
  const adds = await spawn(project, `echo '{ "a": 1 }' >package-lock.json; echo $PLEACH_PORT`)
  const { id, port, branch } = context.db.workspaces.at(adds.directory)!
  expect([port === taken, adds.printed]).toEqual([false, `${port}\n`])
  expect((await api.worktrees.log({ workspaceId: id })).setup).toContain('Not run, since the copied dependencies')
  await project.run('Hello', { branchId: adds.branchId })
  const told = JSON.stringify(model.requests.at(-1))
  for (const words of [
    `a worktree, on the git branch ${branch}`,
    'copy of node_modules',
    'Check command: npm test',
    `Ports ${port} to`,
  ])
    expect(told).toContain(words)

  const offer = () => api.worktrees.installOffer({ workspaceId })
  const command = 'npm install --no-save'
  const merged = await api.operations.merge({ into: (await project.locate()).branch.id, branches: [adds.branchId] })
  expect(merged.text).toContain(command)
  await api.operations.undo({ workspaceId })
  expect(await offer()).toBeNull()
  await api.operations.redo({ workspaceId })
  expect(await offer()).toEqual({ lockFiles: ['package-lock.json'], command, failure: null })
  await expect(api.worktrees.install({ workspaceId, command: 'npm ci' })).rejects.toThrow('not what')

  const install = async (): Promise<void> => {
    await api.worktrees.install({ workspaceId, command, env: project.env })
    await context.workspaces.get(workspaceId).ready()
  }
  await install()
  expect((await offer())?.failure).toBe('The install exited with status 1.')
  await project.write('../online', '')
  await install()
  expect([await offer(), await project.read('../ran')]).toEqual([null, 'install --no-save\n'])

  // An install by hand answers the offer too.
  await api.operations.revert({ id: merged.id! })
  expect(await offer()).not.toBeNull()
  const later = new Date(Date.now() + 1000)
  await utimes(join(project.directory, 'node_modules/.package-lock.json'), later, later)
  expect(await offer()).toBeNull()
})
