import { expect } from 'vitest'
import { undo } from '../sessions/story.ts'
import { test, type TestProject } from '../support/project.ts'
import { identity, judge, setUpRepository, sh } from './judge.ts'

const commit = 'echo agent >>list.txt; git commit -qam agent'

/** The remote is a commit ahead, which adds a folder, deletes a file and changes the first line of a list. */
async function behindTeammate(project: TestProject): Promise<void> {
  await setUpRepository(project)
  await sh(
    project,
    `seq 9 >list.txt; git add .; git commit -qm list; git clone -q --bare . ../origin; git remote add origin ../origin
     git clone -q ../origin ../team; cd ../team; ${identity}; mkdir new; echo t >new/team.txt; git rm -q b.txt
     { echo team; seq 2 9; } >list.txt; git add .; git commit -qm team; git push -q`,
  )
}

const pushedLines = [
  `${commit}; git pull -q --rebase origin main`,
  `${commit}; git pull -q --no-rebase --no-edit origin main`,
  `git pull -q origin main; ${commit}`,
  `git fetch -q origin; git switch -qc fix origin/main; ${commit}`,
  `git switch -q idea; git switch -q main; git pull -q origin main; git switch -qc fix; ${commit}`,
]

test.for(pushedLines)("after `%s` and a push, a revert leaves the teammate's work", async (line, { project }) => {
  await behindTeammate(project)
  const { id } = await project.exec(`set -e; ${line}; git push -q origin HEAD`)
  // HEAD could leave a new branch that is only pushed.
  if (line.includes('fix')) await project.git('commit', '-q', '--allow-empty', '-m', 'mine')
  const end = await judge(project)
  for (let round = 0; round < 2; round++) {
    expect((await project.api.operations.revert({ id })).files).toMatchObject([{ path: 'list.txt' }])
    expect(await project.git('diff', '--stat', await project.git('-C', '../team', 'rev-parse', 'HEAD'))).toBe('')
    await undo(project)
    expect(await judge(project)).toEqual(end)
  }
})

test("a rewind over a pull that the user built on keeps it, and a later edit of the teammate's lines", async ({
  project,
}) => {
  await behindTeammate(project)
  const { id } = await project.exec('true')
  await project.exec('git pull -q origin main')
  await project.exec('echo agent >a.txt')
  await sh(project, 'echo mine >new/team.txt; git commit -qm mine new')
  expect(await project.api.operations.rewind({ id })).toMatchObject({ status: 'applied', files: [{ path: 'a.txt' }] })
  expect(await project.git('status', '-s')).toBe('')
})

test('a file in which the turn settled a conflict with what it pulled is left, and listed', async ({ project }) => {
  await behindTeammate(project)
  await sh(project, '{ echo mine; seq 2 9; } >list.txt; git commit -qam mine')
  const { id } = await project.exec(
    'git pull -q --no-rebase origin main; echo both | tee a.txt >list.txt; git commit -qa --no-edit; git push -q origin main',
  )
  const { skipped } = await project.api.operations.revert({ id })
  expect(skipped.map(({ path }) => path)).toEqual(['list.txt', 'git: branch main'])
  expect(await project.git('status', '-s')).toBe(' M a.txt')
})

test('a switch that the user committed on stays, with the files of that branch', async ({ project }) => {
  await setUpRepository(project)
  const { id } = await project.exec('git switch -q idea; echo agent >c.txt')
  await sh(project, 'echo mine >b.txt; git commit -qam mine')
  await project.api.operations.revert({ id })
  expect(await project.git('status', '-sb')).toBe('## idea')
})

test('a branch that another worktree has checked out since the last look stays', async ({ project }) => {
  await setUpRepository(project)
  await sh(project, 'git worktree add -q --detach ../other')
  const { id } = await project.exec('git branch -f idea main; sleep 0.1')
  await project.git('-C', '../other', 'switch', '-q', 'idea')
  expect((await project.api.operations.revert({ id })).skipped).toMatchObject([{ path: 'git: branch idea' }])
})
