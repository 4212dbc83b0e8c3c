import { chmod, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { sampleSteps } from '../../shared/sample.ts'
import { readFiles } from '../crashes/killable.ts'
import { spawn } from '../sessions/story.ts'
import { test } from '../support/project.ts'
import { remove, undo } from './worktree-steps.ts'

test.for(['a repository', 'a repository without a commit', 'a plain folder'])(
  "a worktree that branches off %s holds its parent's files byte for byte",
  async (shape, { project }) => {
    for (const path of ['a.txt', 'gone.txt']) await project.write(path, 'a\n')
    await project.write('.gitignore', '.env\n*.log\n')
    if (shape === 'a repository') await project.repo()
    if (shape === 'a repository without a commit') await project.git('init', '-q')
    await project.write('a.txt', 'dirty\r\n')
    await project.write('new/run.sh', 'n\n')
    await project.write('.env', 'KEY=1\n')
    await chmod(join(project.directory, 'new/run.sh'), 0o750)
    await rm(join(project.directory, 'gone.txt'))
    const files = await readFiles(project.directory)
    await project.write('debug.log', 'not included\n')

    const { directory, branch } = await spawn(project, 'red', 'true')
    expect(await readFiles(directory)).toEqual(files)
    expect(await project.git('-C', directory, 'branch', '--show-current')).toBe(branch)
    expect((await project.api.projects.open({ directory })).workspace).toMatchObject({ directory, kind: 'worktree' })
    expect(await project.exists('.git/worktrees')).toBe(shape === 'a repository')

    await remove(project, directory)
    await undo(project)
    expect(await readFiles(directory)).toEqual(files)
  },
)

test('a scratch project works in workdir/, and commits each turn', async ({ project }) => {
  const opened = await project.api.projects.createScratch()
  expect(opened).toMatchObject({ project: { kind: 'scratch' }, subfolder: 'workdir' })
  const { directory } = opened.workspace
  const { branch } = await project.locate({ directory: join(directory, 'workdir') })
  await project.exec('echo note >note.txt', { branchId: branch.id })
  await expect
    .poll(() => project.git('-C', directory, 'ls-tree', '-r', '--name-only', 'HEAD'))
    .toContain('workdir/note.txt')
  expect((await project.api.projects.createScratch()).project.id).not.toBe(opened.project.id)
})

test('each command that the sample project suggests changes one file', async ({ project }) => {
  const { workspace } = await project.api.projects.createSample()
  const { branch } = await project.locate({ directory: workspace.directory })
  const commands = sampleSteps.flatMap((step) =>
    [step, ...(step.subAgents ?? [])].flatMap(({ command }) => command ?? []),
  )
  expect(commands).toHaveLength(3)
  for (const command of commands) {
    expect(await project.exec(command, { branchId: branch.id })).toMatchObject({
      status: 'done',
      files: [{ change: 'modified' }],
    })
  }
})
