import { readdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { expect, vi } from 'vitest'
import { whenSetUp } from '../../electron/workspaces/setup/setup.ts'
import type { PleachEvent } from '../../shared/events.ts'
import { test, type TestProject } from '../support/project.ts'
import {
  addSubmodule,
  branches,
  cloneWithFiles,
  commitIn,
  create,
  createSixteen,
  filterCheckouts,
  list,
  local,
  otherRepository,
  remove,
  writeScript,
} from './worktree-steps.ts'

function record(project: TestProject): PleachEvent[] {
  const events: PleachEvent[] = []
  project.context.events.subscribe((event) => events.push(event))
  return events
}

function statuses(events: PleachEvent[]): string[] {
  const all = events.flatMap((event) =>
    event.type === 'workspace.changed' && event.properties.workspace.kind === 'worktree'
      ? event.properties.workspace.status
      : [],
  )
  return all.filter((status, index) => status !== all[index - 1])
}

test('a worktree is made outside the project, and its removal leaves nothing behind', async ({ project }) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  const events = record(project)
  const { directory, branch } = await create(project, { name: 'Fix Login!' })
  expect(branch).toBe('pleach/fix-login')
  expect(directory.startsWith(project.home)).toBe(true)
  expect(await project.read(join(directory, 'a.txt'))).toBe('a\n')
  expect(events).toContainEqual(
    expect.objectContaining({
      type: 'worktree.ready',
      properties: expect.objectContaining({ name: 'fix-login', branch }),
    }),
  )
  await remove(project, `${directory}/`)
  expect(await project.exists(directory)).toBe(false)
  expect(await branches(project)).toEqual(['main'])
  expect(await project.git('worktree', 'list')).not.toContain('fix-login')
  expect(statuses(events)).toEqual(['creating', 'ready', 'removing', 'removed'])
})

test('a name that is taken, or of no use, gives way to another', async ({ project }) => {
  await project.repo()
  await project.git('branch', 'pleach/mine')
  expect((await create(project, { name: 'same' })).name).toBe('same')
  expect((await create(project, { name: 'same' })).name).toMatch(/^same-\w+-\w+$/)
  expect((await create(project, { name: 'mine' })).name).toMatch(/^mine-\w+-\w+$/)
  expect((await create(project, { name: '../..' })).name).toMatch(/^\w+-\w+$/)
  expect((await create(project, { name: '--Größe 調整.lock' })).branch).toBe('pleach/größe-調整-lock')
})

test('naming gives up when every try is taken', async ({ project, onTestFinished }) => {
  await project.repo()
  const random = vi.spyOn(Math, 'random').mockReturnValue(0)
  onTestFinished(() => random.mockRestore())
  await create(project)
  await expect(create(project)).rejects.toMatchObject({ code: 'WorktreeNameGenerationFailedError' })
})

test('a folder without git, a repository without a commit and an unknown base are each named', async ({ project }) => {
  await expect(create(project)).rejects.toMatchObject({ code: 'WorktreeNotGitError' })
  await project.git('init', '-q', '-b', 'main')
  await expect(create(project)).rejects.toMatchObject({
    code: 'WorktreeCreateFailedError',
    message: expect.stringContaining('no commit yet'),
  })
  await project.repo()
  await expect(create(project, { base: '--help' })).rejects.toThrow('"--help" names no commit')
  await project.git('branch', 'pleach')
  await expect(create(project)).rejects.toMatchObject({ code: 'WorktreeCreateFailedError' })
  expect(await list(project)).toEqual([])
})

test('a worktree starts from the ref that was picked', async ({ project }) => {
  await project.write('a.txt', 'old\n')
  await project.repo()
  await project.git('tag', 'v1')
  await commitIn(project, project.directory, { 'a.txt': 'new\n' }, 'later')
  expect(await project.api.projects.refs({ projectId: (await local(project)).projectId })).toEqual(['main', 'v1'])
  expect(await project.read(join((await create(project, { base: 'v1' })).directory, 'a.txt'))).toBe('old\n')
})

test('a failed checkout tells every waiter, names a missing git-lfs, and leaves no branch or folder', async ({
  project,
}) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  await filterCheckouts(project, 'PATH=/nowhere git-lfs smudge', 'lfs')
  const events = record(project)
  const { id, directory } = await create(project, { wait: false })
  const failure = {
    status: 'rejected',
    reason: { code: 'WorktreeCreateFailedError', message: expect.stringContaining('Install git-lfs') },
  }
  expect(
    await Promise.allSettled([
      whenSetUp(project.context.workspaces.get(id)),
      whenSetUp(project.context.workspaces.get(id)),
    ]),
  ).toMatchObject([failure, failure])
  expect(events.filter(({ type }) => type.startsWith('worktree.'))).toMatchObject([{ type: 'worktree.failed' }])
  expect(await readdir(dirname(directory))).toEqual([])
  expect(await branches(project)).toEqual(['main'])
  expect(await list(project)).toMatchObject([{ status: 'failed' }])
  await remove(project, directory)
  expect(await list(project)).toEqual([])
})

test('a worktree that is removed while it fills never becomes ready', async ({ project }) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  await filterCheckouts(project, 'sleep 100')
  const events = record(project)
  const { directory } = await create(project, { wait: false })
  await remove(project, directory)
  expect(statuses(events)).toEqual(['creating', 'failed', 'removing', 'removed'])
  expect(await project.exists(directory)).toBe(false)
  expect(await branches(project)).toEqual(['main'])
})

test('a failing checkout hook and large files without git-lfs are warnings', async ({ project }) => {
  await project.write('.gitattributes', '*.bin filter=lfs\n')
  await project.repo()
  await writeScript(project, join(project.directory, '.git/hooks/post-checkout'), 'echo "no luck with $3" >&2; exit 1')
  const { status, message } = await create(project)
  expect(status).toBe('ready')
  expect(message).toContain('no luck with 1')
  expect(message).toContain('git-lfs is not set up')
})

test('only the ignored files that are listed come along, .env* by default', async ({ project }) => {
  await project.write('.gitignore', '.env*\nbuilt/\nlocal/\n*.key\n')
  await project.write('api/a.txt', 'a\n')
  await project.repo()
  const files = [
    '.env',
    'api/.env.local',
    'only/.env',
    'built/x/.env',
    'local/in/wanted.json',
    'local/other.json',
    'a.key',
    'draft.md',
  ]
  for (const path of files) await project.write(path, path)
  const copied = async (): Promise<string[]> => {
    const { directory } = await create(project)
    const there = await Promise.all(files.map((path) => project.exists(join(directory, path))))
    return files.filter((_, index) => there[index])
  }
  expect(await copied()).toEqual(['.env', 'api/.env.local', 'only/.env'])
  await project.write('.worktreeinclude', '\uFEFF*.key\r\n# what a worktree needs\rlocal/in/wanted.json\ndraft.md\n')
  expect(await copied()).toEqual(['local/in/wanted.json', 'a.key'])
})

test('submodules are checked out at every depth', async ({ project }) => {
  const lib = await otherRepository(project, 'lib', {})
  await addSubmodule(project, 'inner', await otherRepository(project, 'inner', { 'i.txt': 'i\n' }), lib)
  await project.repo()
  await addSubmodule(project, 'lib', lib)
  const { directory, message } = await create(project)
  expect(message).toBeNull()
  expect(await project.read(join(directory, 'lib/inner/i.txt'))).toBe('i\n')
})

test('sixteen creations at once all succeed, each with ports of its own', async ({ project }) => {
  await cloneWithFiles(project, 50)
  const worktrees = await createSixteen(project)
  for (const { directory } of worktrees) expect(await project.git('-C', directory, 'status', '--short')).toBe('')
  expect(new Set(worktrees.map(({ port }) => port)).size).toBe(16)
  expect((await project.git('worktree', 'list')).split('\n')).toHaveLength(17)
})

test('a .worktreeinclude that is not UTF-8 is refused by name', async ({ project }) => {
  await project.repo()
  await project.write('.worktreeinclude', Buffer.from('\uFEFF.env\r\n', 'utf16le'))
  await expect(create(project)).rejects.toThrow('.worktreeinclude is not UTF-8 text')
})
