import { expect } from 'vitest'
import { fingerprint, merge, spawn, undo } from '../sessions/story.ts'
import { test, type TestProject } from '../support/project.ts'
import { collectGarbage, writeScript } from '../worktrees/worktree-steps.ts'

const edit = (line: number, text: string): string => `sed -i.old '${line}s/.*/${text}/' a.txt; rm a.txt.old`

async function repository(project: TestProject): Promise<void> {
  await project.write('a.txt', '1\n2\n3\n4\n5\n6\n7\n8\n9\n')
  await project.write('gone.txt', 'gone\n')
  await project.repo()
  await project.git('config', 'user.name', 'Committer')
  await project.git('config', 'user.email', 'committer@example.invalid')
}

async function offer(project: TestProject) {
  return project.api.ship.mergedCommits({ workspaceId: (await project.locate()).workspaceId })
}

async function labels(project: TestProject): Promise<string[]> {
  return (await offer(project)).commits.map(({ label }) => label)
}

async function commitAll(project: TestProject, messages?: string[]) {
  const { workspaceId } = await project.locate()
  const { plan, commits } = await offer(project)
  return project.api.ship.commitMerged({
    workspaceId,
    plan,
    messages: messages ?? commits.map(({ message }) => message),
  })
}

/** The lines that a git command's patch adds and removes. */
async function lines(project: TestProject, ...args: string[]): Promise<string> {
  return (await project.git(...args)).match(/^[+-]\w.*/gm)?.join(' ') ?? ''
}

test("each branch of one merge gets its own changes and messages, and the user's work stays as it was", async ({
  project,
}) => {
  await repository(project)
  await project.exec(edit(1, 'staged') + '; git add a.txt')
  const commit = 'git commit -q --allow-empty -m'
  const red = await spawn(project, 'red', `${edit(3, 'red')}; rm gone.txt; ${commit} Red -m Why; ${commit} Tidy`)
  await project.git('-C', red.directory, 'commit', '--allow-empty', '-m', 'By hand')
  const task = `${edit(5, 'blue')}; echo run >run; chmod +x run`
  const blue = await spawn(project, 'blue', task)
  await merge(project, [red.branchId, blue.branchId])
  await project.exec(edit(7, 'own'))
  await collectGarbage(project)
  const files = fingerprint(project.directory)

  const messages = (await offer(project)).commits.map(({ message }) => message)
  expect(messages).toEqual(['Red\n\nWhy\n\nTidy\n\nBy hand', expect.stringContaining(task)])
  await commitAll(project, [messages[0]!, 'Blue'])
  expect(await project.git('log', '--format=%an: %s')).toBe('Committer: Blue\nCommitter: Red\nTest: start')
  expect(await lines(project, 'show', 'HEAD~')).toBe('-3 +red -gone')
  expect(await lines(project, 'show', 'HEAD')).toBe('-5 +blue +run')
  expect(await lines(project, 'diff', '--cached')).toBe('-1 +staged')
  expect(await lines(project, 'diff')).toBe('-7 +own')
  expect(await project.git('status', '--short')).toBe('MM a.txt')
  expect(fingerprint(project.directory)).toEqual(files)
  expect(await labels(project)).toEqual([])
})

test('what was reverted, taken back by hand or committed is not offered, and a stale plan is refused', async ({
  project,
}) => {
  await repository(project)
  await merge(project, [(await spawn(project, 'old', edit(1, 'old'))).branchId])
  await project.git('commit', '-qam', 'Old')
  await project.exec(edit(1, 'older'))
  await merge(project, [(await spawn(project, 'cleaned', 'echo first >b.txt')).branchId])
  await project.git('clean', '-fq')
  await project.exec('echo second >b.txt')
  await merge(project, [(await spawn(project, 'red', `${edit(3, 'red')}; ${edit(7, 'dropped')}`)).branchId])
  await merge(project, [(await spawn(project, 'blue', edit(5, 'blue'))).branchId])
  const { workspaceId } = await project.locate()
  const { plan } = await offer(project)
  expect(await labels(project)).toEqual(['red', 'blue'])

  await undo(project)
  await project.write('a.txt', (await project.read('a.txt')).replace('dropped', '7'))
  await expect(project.api.ship.commitMerged({ workspaceId, plan, messages: ['a', 'b'] })).rejects.toThrow('look again')
  await commitAll(project, ['Red'])
  expect(await lines(project, 'show')).toBe('-3 +red')
  expect(await lines(project, 'diff', 'HEAD')).toBe('-old +older')
})

test('uncommitted work that a branch builds on goes first, and a resolved conflict goes to its winner', async ({
  project,
}) => {
  await repository(project)
  await project.write('new.txt', 'draft\n')
  const red = await spawn(project, 'red', `${edit(3, 'red')}; echo final >new.txt`)
  const blue = await spawn(project, 'blue', edit(7, 'blue'))
  await project.exec(edit(3, 'own'))
  await merge(project, [red.branchId, blue.branchId], { resolve: 'take' })
  expect((await offer(project)).commits.map(({ isGroundwork }) => isGroundwork)).toEqual([true, false, false])
  await commitAll(project)
  expect(await lines(project, 'show', 'HEAD~2')).toBe('-3 +own +draft')
  expect(await lines(project, 'show', 'HEAD~')).toBe('-own +red -draft +final')
  expect(await lines(project, 'show', 'HEAD')).toBe('-7 +blue')
  expect(await project.git('status', '--short')).toBe('')
})

test('a hook that refuses half-way leaves the rest as it was, to be offered again', async ({ project }) => {
  await repository(project)
  await project.write('.git/info/attributes', '*.bat text eol=crlf\n')
  const red = await spawn(project, 'red', edit(3, 'red'))
  const blue = await spawn(project, 'blue', `${edit(5, 'blue')}; printf 'b\\r\\n' >b.bat`)
  await merge(project, [red.branchId, blue.branchId])
  await writeScript(project, '.git/hooks/commit-msg', 'grep -q ^Add "$1" || { echo Start with a verb; exit 1; }')
  await expect(commitAll(project, ['Add red', 'blue'])).rejects.toThrow(/Made 1 of 2 commits.*Start with a verb/s)
  expect(await project.git('status', '--short')).toBe(' M a.txt\n?? b.bat')
  await commitAll(project, ['Add blue'])
  expect(await project.git('cat-file', '-s', 'HEAD:b.bat')).toBe('2')
  expect(await project.git('status', '--short')).toBe('')
})

test("a second merge of a branch has only its new messages, with those of the branch's own sub-agents", async ({
  project,
}) => {
  await repository(project)
  const red = await spawn(project, 'red', `${edit(1, 'one')}; git commit -qam One`)
  await merge(project, [red.branchId])
  await project.exec(`${edit(3, 'two')}; git commit -qam Two`, { branchId: red.branchId })
  const inner = await spawn(project, 'inner', `${edit(5, 'three')}; git commit -qam Three`, { branchId: red.branchId })
  await merge(project, [inner.branchId], { into: red.branchId })
  await merge(project, [red.branchId])
  expect((await offer(project)).commits.map(({ message }) => message)).toEqual(['One', 'Two\n\nThree'])
})
