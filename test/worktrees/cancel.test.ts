import { join } from 'node:path'
import { expect } from 'vitest'
import { readFiles } from '../crashes/killable.ts'
import { pleach } from '../support/cli.ts'
import { isRunning } from '../support/processes.ts'
import { test, type TestProject } from '../support/project.ts'
import {
  addSubmodule,
  branches,
  cloneWithFiles,
  commitIn,
  create,
  filterCheckouts,
  gateIn,
  list,
  local,
  otherRepository,
  writeScript,
} from './worktree-steps.ts'

/** A signal that aborts at the moment when a worktree reports this step. */
function abortAt(project: TestProject, text: string): AbortSignal {
  const stop = new AbortController()
  project.context.events.subscribe(({ type, properties }) => {
    if (type === 'workspace.progress' && properties.progress?.text === text) stop.abort()
  })
  return stop.signal
}

async function expectNoWorktree(project: TestProject): Promise<void> {
  expect(await list(project)).toEqual([])
  expect(await branches(project)).toEqual(['main'])
  expect((await project.git('worktree', 'list')).split('\n')).toHaveLength(1)
  expect(await project.exists(join(project.home, 'worktrees', (await local(project)).projectId, 'w'))).toBe(false)
  expect((await project.api.projects.list()).progress).toEqual([])
}

test.for(['Checking out files', 'Running the post-checkout hook'])(
  'a creation that hangs shows its step, and a cancel leaves nothing: %s',
  async (text, { project }) => {
    await project.write('a.txt', 'a\n')
    await project.repo()
    const gate = gateIn(project, 'gate')
    if (text.includes('hook'))
      await writeScript(project, join(project.directory, '.git/hooks/post-checkout'), gate.command)
    else await filterCheckouts(project, `${gate.command}; cat`)
    const failures: string[] = []
    project.context.events.subscribe(
      (event) => event.type === 'worktree.failed' && failures.push(event.properties.message),
    )

    const { id: workspaceId } = await create(project, { name: 'w', wait: false })
    await expect.poll(gate.pid).toBeGreaterThan(0)
    expect((await project.api.projects.list()).progress).toEqual([
      { workspaceId, action: 'create', text, cancellable: true },
    ])
    await expect(project.api.terminals.attach({ workspaceId, columns: 80, rows: 24 })).rejects.toMatchObject({
      code: 'BusyError',
    })
    await expect(project.api.ship.status({ workspaceId })).rejects.toMatchObject({ code: 'BusyError' })
    expect(await project.api.worktrees.cancel({ workspaceId })).toBe(true)
    await expectNoWorktree(project)
    expect(failures).toEqual([expect.stringContaining('it was cancelled')])
    await expect.poll(async () => isRunning(await gate.pid())).toBe(false)
    expect(await project.api.worktrees.cancel({ workspaceId })).toBe(false)
  },
)

test('a caller who gives up while files are copied cancels the creation, and its name is free again', async ({
  project,
}) => {
  await project.write('.gitignore', '.env\n')
  await project.write('.env', 'KEY=1\n')
  await project.repo()
  const input = { projectId: (await local(project)).projectId, name: 'w', wait: true }
  await expect(project.api.worktrees.create(input, { signal: abortAt(project, 'Copying files') })).rejects.toThrow(
    'cancelled',
  )
  await expectNoWorktree(project)
  expect(await project.read('.env')).toBe('KEY=1\n')
  expect(await create(project, { name: 'w' })).toMatchObject({ name: 'w', status: 'ready' })
})

test('a cancelled set-up ends its command, keeps the worktree, and can be retried', async ({ project }) => {
  await project.repo()
  const gate = gateIn(project, 'gate')
  const { id: workspaceId, directory } = await create(project, {
    wait: false,
    startCommand: `touch begun; ${gate.command}`,
  })
  await expect.poll(gate.pid).toBeGreaterThan(0)
  expect(await project.api.worktrees.cancel({ workspaceId })).toBe(true)
  expect(isRunning(await gate.pid())).toBe(false)
  expect(await list(project)).toMatchObject([{ status: 'ready', setup: 'stopped' }])
  expect(await project.exists(join(directory, 'begun'))).toBe(true)

  await gate.open()
  await project.api.worktrees.retrySetup({ workspaceId })
  await expect.poll(() => list(project)).toMatchObject([{ setup: 'done', message: null }])
})

test.for(['remove', 'reset'] as const)(
  'a %s that is cancelled at any step before the last changes nothing',
  async (verb, { project }) => {
    await project.write('.gitignore', 'node_modules/\n')
    await project.repo()
    await addSubmodule(project, 'lib', await otherRepository(project, 'lib', { 'l.txt': 'l\n' }))
    const { directory } = await create(project)
    await commitIn(project, directory, { 'done.txt': 'd\n' }, 'unmerged')
    for (const path of ['staged.txt', 'draft.txt', 'node_modules/x.js'])
      await project.write(join(directory, path), path)
    await project.git('-C', directory, 'add', 'staged.txt')
    const { id: askedFrom, projectId } = await local(project)
    const state = async () => [
      await readFiles(directory),
      await project.git('-C', directory, 'status', '--short', '--branch'),
      await project.git('for-each-ref'),
      await project.git('-C', join(directory, 'lib'), 'for-each-ref'),
      await project.git('--git-dir', project.context.home.store(projectId), 'for-each-ref'),
      await list(project),
    ]
    const before = await state()

    for (const text of ['Saving its files', 'Stopping its processes', 'Saving its commits and changes']) {
      const asked = project.api.worktrees[verb]({ directory, askedFrom }, { signal: abortAt(project, text) })
      await expect(asked, text).rejects.toMatchObject({ code: 'CancelledError' })
      expect(await state(), text).toEqual(before)
    }
    await expect(project.api.operations.undo({ workspaceId: askedFrom })).rejects.toMatchObject({
      code: 'NothingToDoError',
    })

    await project.api.worktrees[verb]({ directory, askedFrom }, { signal: abortAt(project, 'Finishing') })
    expect(await project.exists(join(directory, 'draft.txt'))).toBe(false)
    await project.api.operations.undo({ workspaceId: askedFrom })
    expect(await readFiles(directory)).toEqual(before[0])
  },
)

test('a reset that is cancelled or fails in its fetch leaves the turn in the worktree running', async ({ project }) => {
  await cloneWithFiles(project, 1)
  const { id: workspaceId, directory } = await create(project)
  const [fetching, working] = [gateIn(project, 'fetch'), gateIn(project, 'turn')]
  const turn = project.exec(working.command, { branchId: (await project.locate({ directory })).branch.id })
  await expect.poll(working.isReached).toBe(true)
  const input = { directory, askedFrom: (await local(project)).id }

  await project.git('config', 'remote.origin.uploadpack', 'false')
  await expect(project.api.worktrees.reset(input)).rejects.toThrow('nothing was changed')
  await project.git('config', 'remote.origin.uploadpack', `${fetching.command}; git-upload-pack`)
  const cancelled = expect(project.api.worktrees.reset(input)).rejects.toMatchObject({ code: 'CancelledError' })
  await expect.poll(fetching.isReached).toBe(true)
  expect(await project.api.worktrees.cancel({ workspaceId })).toBe(true)
  await cancelled
  await working.open()
  expect((await turn).status).toBe('done')
})

test('a reset that is finishing cannot be cancelled', async ({ project }) => {
  await project.repo()
  const { id: workspaceId, directory } = await create(project)
  const gate = gateIn(project, 'gate')
  await writeScript(project, join(project.directory, '.git/hooks/post-checkout'), gate.command)
  const resetting = project.api.worktrees.reset({ directory, askedFrom: (await local(project)).id })
  await expect.poll(gate.isReached).toBe(true)
  expect((await project.api.projects.list()).progress).toMatchObject([{ text: 'Finishing', cancellable: false }])
  expect(await project.api.worktrees.cancel({ workspaceId })).toBe(false)
  await gate.open()
  await resetting
  expect(await list(project)).toMatchObject([{ status: 'ready', message: null }])
})

test('a sub-agent whose worktree is cancelled fails with its task kept, and gets another for its next turn', async ({
  project,
}) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  const gate = gateIn(project, 'gate')
  await filterCheckouts(project, `${gate.command}; cat`)
  const { id } = await project.api.turns.spawn({
    branchId: (await project.locate()).branch.id,
    prompt: '!touch first',
    env: project.env,
  })
  await expect.poll(gate.isReached).toBe(true)
  await project.api.worktrees.cancel({ workspaceId: (await list(project))[0]!.id })
  const failed = await project.api.turns.wait({ id })
  expect(failed).toMatchObject({ status: 'failed', error: expect.stringContaining('cancelled') })
  const { branchId, title } = project.context.db.commits.get(id)
  expect(title).toContain('touch first')

  await gate.open()
  expect(await project.exec('touch second', { branchId })).toMatchObject({
    status: 'done',
    files: [{ path: 'second' }],
  })
})

test('Ctrl-C cancels the creation that the command line waits for', async ({ project }) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  const gate = gateIn(project, 'gate')
  await filterCheckouts(project, `${gate.command}; cat`)
  const command = pleach(project, 'worktree', 'create', '--name', 'w')
  await expect.poll(gate.isReached).toBe(true)
  command.kill('SIGINT')
  await command
  await expect.poll(() => list(project)).toEqual([])
  await expectNoWorktree(project)
})
