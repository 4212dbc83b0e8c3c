import { delimiter, join } from 'node:path'
import { expect } from 'vitest'
import { test as testInOwnHost, test, type TestProject } from '../support/project.ts'
import { writeScript } from '../worktrees/worktree-steps.ts'
import { at, repositoryWithWorktree } from './repository.ts'

async function addRemote(project: TestProject): Promise<(...args: string[]) => Promise<string>> {
  const remote = join(project.directory, '../remote.git')
  await project.git('init', '-q', '--bare', remote)
  await project.git('remote', 'add', 'origin', remote)
  return (...args) => project.git('--git-dir', remote, ...args)
}

test("a push sends one branch and the user's commits, and nothing of Pleach's", async ({ project }) => {
  const { main } = await repositoryWithWorktree(project)
  await expect(project.api.ship.push(at(main))).rejects.toThrow('no remote')
  const remote = await addRemote(project)
  await main.git('config', 'remote.origin.push', 'refs/*:refs/*')

  await project.exec('echo uncommitted > a.txt')
  const branchId = (await project.locate()).branch.id
  const { id } = await project.api.turns.spawn({ branchId, prompt: '!echo red > b.txt', env: project.env })
  const { directory, branch } = await project.api.turns.wait({ id })
  const workspaceId = (await project.api.projects.open({ directory })).workspace.id
  await project.api.ship.commit({ workspaceId, files: ['b.txt'], message: 'Red' })
  expect(await project.api.ship.status({ workspaceId })).toMatchObject({ remote: 'origin', unpushed: 2 })

  await project.api.ship.push({ workspaceId })
  expect(await remote('for-each-ref', '--format=%(refname)')).toBe(`refs/heads/${branch}`)
  expect(await remote('log', '--all', '--format=%s')).toBe('Red\nstart')
  expect(await project.git('rev-parse', '--abbrev-ref', `${branch}@{upstream}`)).toBe(`origin/${branch}`)
  expect((await project.api.ship.status({ workspaceId })).unpushed).toBe(0)
})

test('a push is never forced, and obeys the pre-push hook', async ({ project }) => {
  const { tree } = await repositoryWithWorktree(project)
  const remote = await addRemote(project)
  await tree.commit('Pushed', { 'a.txt': 'A\n' })
  await project.api.ship.push(at(tree))
  await tree.git('commit', '-q', '--amend', '-m', 'Rewritten')
  await expect(project.api.ship.push(at(tree))).rejects.toThrow('rejected')

  await tree.git('reset', '-q', '--hard', '@{upstream}')
  await tree.commit('More', { 'b.txt': 'B\n' })
  await writeScript(project, '.git/hooks/pre-push', 'echo "tests fail"; exit 1')
  await expect(project.api.ship.push(at(tree))).rejects.toThrow('tests fail')
  expect(await remote('log', '--all', '--format=%s')).toBe('Pushed\nstart')
})

test.for(['merge', 'squash'] as const)(
  'after a %s, a push sends the branch that was landed on',
  async (method, { project }) => {
    const { tree } = await repositoryWithWorktree(project)
    const remote = await addRemote(project)
    expect((await project.api.ship.status(at(tree))).pushes).toBe(tree.branch)
    await tree.commit('Work', { 'a.txt': 'A\n' })
    await project.api.ship.land({ ...at(tree), method })
    expect((await project.api.ship.push(at(tree))).text).toBe('Pushed main to origin.')
    expect(await remote('log', '--all', '--format=%s %D')).toMatch(/^Work main\nstart$/)
    await tree.commit('More', { 'b.txt': 'B\n' })
    expect((await project.api.ship.status(at(tree))).pushes).toBe(tree.branch)
  },
)

testInOwnHost(
  'a pull request pushes the branch, and gives gh its base, title and body as they are',
  async ({ project }) => {
    const { tree } = await repositoryWithWorktree(project)
    const remote = await addRemote(project)
    await tree.commit('Work', { 'a.txt': 'A\n' })
    // The real gh would reach GitHub. This one records how it was called.
    const [gh, record] = [join(project.root, 'bin', 'gh'), join(project.beside, 'gh-call')]
    await writeScript(project, gh, `{ printf '%s\\n' "$@"; cat; } > "${record}"; echo https://example.invalid/pull/1`)
    project.env.PATH = join(project.root, 'bin') + delimiter + project.env.PATH
    await project.restart()
    expect((await project.api.ship.status(at(tree))).canOpenPullRequest).toBe(true)

    const request = { workspaceId: tree.workspaceId, title: '--web $HOME', body: 'Two\nlines' }
    expect(await project.api.ship.openPullRequest(request)).toEqual({
      url: 'https://example.invalid/pull/1',
      existed: false,
    })
    expect(await project.read(record)).toBe('pr\ncreate\n--base=main\n--title=--web $HOME\n--body-file=-\nTwo\nlines')
    expect(await remote('log', '-1', '--format=%s', tree.branch)).toBe('Work')

    const taken = 'a pull request for branch x into branch main already exists:\\nhttps://example.invalid/pull/1\\n'
    await writeScript(project, gh, `printf '${taken}' >&2; exit 1`)
    expect(await project.api.ship.openPullRequest(request)).toEqual({
      url: 'https://example.invalid/pull/1',
      existed: true,
    })

    await writeScript(project, gh, 'echo "Run gh auth login" >&2; exit 4')
    await expect(project.api.ship.openPullRequest(request)).rejects.toThrow('Run gh auth login')
  },
)
