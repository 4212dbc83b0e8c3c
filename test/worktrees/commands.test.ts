import { join } from 'node:path'
import { expect } from 'vitest'
import { isRunning } from '../support/processes.ts'
import { test } from '../support/project.ts'
import { create, list, local, remove } from './worktree-steps.ts'

test("included files come first, then the project's start command, then the worktree's", async ({ project }) => {
  await project.write('.gitignore', '.env\n')
  await project.write('.worktreeinclude', '.env\n')
  await project.write('.env', 'KEY=1\n')
  await project.repo()
  const { projectId } = await local(project)
  await project.api.projects.saveSettings({ projectId, settings: { startCommand: 'cp .env started' } })
  const { id, directory, port, setup } = await create(project, {
    startCommand: 'source .env && echo port $PLEACH_PORT $KEY | tee -a started',
  })
  expect(setup).toBe('done')
  expect(await project.read(join(directory, 'started'))).toBe(`KEY=1\nport ${port} 1\n`)
  expect((await project.api.worktrees.log({ workspaceId: id })).setup).toContain(`port ${port} 1\n`)
})

test('a failed start command keeps the worktree, says why, and can be retried', async ({ project }) => {
  await project.repo()
  await expect(create(project, { startCommand: 'cat needed' })).rejects.toMatchObject({
    code: 'WorktreeStartCommandFailedError',
    message: expect.stringContaining('No such file'),
  })
  const [worktree] = await list(project)
  expect(worktree).toMatchObject({ status: 'ready', setup: 'failed' })
  await project.write(join(worktree!.directory, 'needed'), '')
  await project.api.worktrees.retrySetup({ workspaceId: worktree!.id })
  await expect.poll(() => list(project)).toMatchObject([{ setup: 'done', message: null }])
})

test("a worktree's mistyped start command can be read and replaced", async ({ project }) => {
  await project.repo()
  await expect(create(project, { startCommand: 'tuoch started' })).rejects.toThrow('tuoch')
  const { id: workspaceId, directory } = (await list(project))[0]!
  expect((await project.api.worktrees.log({ workspaceId })).startCommand).toBe('tuoch started')
  await project.api.worktrees.retrySetup({ workspaceId, startCommand: 'touch started' })
  await expect.poll(() => list(project)).toMatchObject([{ setup: 'done' }])
  expect(await project.exists(join(directory, 'started'))).toBe(true)
  const inCheckout = project.api.worktrees.retrySetup({ workspaceId: (await local(project)).id, startCommand: 'true' })
  await expect(inCheckout).rejects.toThrow('none of its own')
})

test('an unknown key in .pleach.json is reported, and stops no work', async ({ project }) => {
  await project.write('.pleach.json', '{ "startCommand": "touch started", "colour": "green" }')
  await project.repo()
  const { projectId } = await local(project)
  await project.api.projects.trust({ projectId, trusted: true })
  const { id, setup } = await create(project)
  expect(setup).toBe('done')
  expect((await project.api.worktrees.log({ workspaceId: id })).setup).toContain('no setting "colour"')
  expect((await project.api.projects.settings({ projectId })).problem).toContain('no setting "colour"')
  expect((await project.exec('touch a')).files).toMatchObject([{ path: 'a' }])
})

test('a run command that ends badly shows on its workspace until it is started again', async ({ project }) => {
  await project.repo()
  const { id: workspaceId, projectId } = await create(project)
  await project.api.projects.saveSettings({ projectId, settings: { runCommand: 'exit 3' } })
  await project.api.worktrees.startRun({ workspaceId })
  await expect.poll(() => list(project)).toMatchObject([{ runCommandActive: false, runCommandFailed: true }])
  expect((await project.api.worktrees.log({ workspaceId })).run).toContain('exited with status 3')

  await project.api.projects.saveSettings({ projectId, settings: { runCommand: 'sleep 100' } })
  await project.api.worktrees.startRun({ workspaceId })
  await project.api.worktrees.stopRun({ workspaceId })
  expect(await list(project)).toMatchObject([{ runCommandActive: false, runCommandFailed: false }])
})

test('a start command ends when it exits, and takes its children with it', async ({ project }) => {
  await project.repo()
  const { directory } = await create(project, { startCommand: 'sleep 100 & echo $! >pid' })
  const pid = Number(await project.read(join(directory, 'pid')))
  await expect.poll(() => isRunning(pid)).toBe(false)
})

test('commands from .pleach.json wait for trust, which starts the set-up', async ({ project }) => {
  await project.write('.pleach.json', '{\n  // set-up\n  "startCommand": "touch started",\n  "runCommand": "true",\n}')
  await project.repo()
  const { id: workspaceId, projectId, directory, setup } = await create(project)
  expect(setup).toBe('untrusted')
  expect(await project.exists(join(directory, 'started'))).toBe(false)
  expect((await project.api.projects.settings({ projectId })).awaitingTrust).toEqual(['touch started', 'true'])
  await expect(project.api.worktrees.startRun({ workspaceId })).rejects.toMatchObject({ code: 'UntrustedProjectError' })

  await project.api.projects.trust({ projectId, trusted: true })
  await expect.poll(() => list(project)).toMatchObject([{ setup: 'done' }])
  expect(await project.exists(join(directory, 'started'))).toBe(true)
  expect(await project.api.projects.settings({ projectId })).toMatchObject({
    settings: { startCommand: '' },
    inForce: { startCommand: 'touch started' },
    awaitingTrust: [],
  })
})

test('a broken .pleach.json is reported, and it cannot allow commands', async ({ project }) => {
  const { projectId } = await local(project)
  await project.api.projects.trust({ projectId, trusted: true })
  await project.write('.pleach.json', '{\n"startCommand" "x"}')
  expect((await project.api.projects.settings({ projectId })).problem).toContain('.pleach.json:2:16: a colon')
  await project.write('.pleach.json', '{ "allow": ["rm"] }')
  expect(await project.api.projects.settings({ projectId })).toMatchObject({
    inForce: { allow: [] },
    problem: expect.stringContaining('allow'),
  })
})

test('the run command lasts until it is stopped, its worktree is removed, or the host ends', async ({ project }) => {
  await project.repo()
  const { id, projectId, directory } = await create(project)
  await expect(project.api.worktrees.startRun({ workspaceId: id })).rejects.toMatchObject({ code: 'NothingToDoError' })
  await project.api.projects.saveSettings({ projectId, settings: { runCommand: 'sleep 100 & echo child $!; wait' } })
  const endings: [string, () => Promise<unknown>][] = [
    [id, () => project.api.worktrees.stopRun({ workspaceId: id })],
    [id, () => remove(project, directory)],
    [(await local(project)).id, () => project.restart()],
  ]
  for (const [workspaceId, end] of endings) {
    await project.api.worktrees.startRun({ workspaceId })
    const child = async () => Number(/child (\d+)/.exec((await project.api.worktrees.log({ workspaceId })).run)?.[1])
    await expect.poll(child).toBeGreaterThan(0)
    const pid = await child()
    expect(project.context.workspaces.hasRunCommand).toBe(true)
    await end()
    await expect.poll(() => isRunning(pid)).toBe(false)
    expect((await project.api.projects.list()).workspaces.some((it) => it.runCommandActive)).toBe(false)
  }
})
