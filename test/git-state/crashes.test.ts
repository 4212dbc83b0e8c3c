import { expect } from 'vitest'
import { crashSteps } from '../crashes/killable-project.ts'
import { test, type KillableProject } from '../crashes/killable.ts'
import { judge, setUpRepository, sh } from './judge.ts'

/** A turn that changes each part of git's state. */
async function busyTurn(project: KillableProject) {
  await setUpRepository(project)
  await sh(project, 'for name in x y; do echo $name >b.txt; git stash -qm $name; done')
  await project.start()
  const start = await judge(project)
  const { id } = await project.exec(
    'git stash drop -q stash@{1}; git tag v1; git switch -qc work; echo w >a.txt; git commit -qam w; git merge idea; true',
  )
  return { start, end: await judge(project), revert: () => project.api.operations.revert({ id }) }
}

async function undo(project: KillableProject): Promise<void> {
  await project.api.operations.undo({ workspaceId: (await project.locate()).workspaceId })
}

test('a revert is whole or absent after a kill at each step of the journal', async ({ project }) => {
  const { start, end, revert } = await busyTurn(project)
  for (const step of crashSteps) {
    await project.killAtStep(step, revert)
    await project.start()
    expect(await judge(project), step).toEqual(step === 'saved' ? end : start)
    if (step !== 'saved') await undo(project)
    expect(await judge(project), step).toEqual(end)
  }
})

test('a revert is finished after a kill between any two of its writes to git', async ({ project }) => {
  const { start, end, revert } = await busyTurn(project)
  for (const words of ['update-ref -m', 'symbolic-ref -m', 'stash store', 'stash drop']) {
    await project.killAtGit(words, revert)
    await project.start()
    expect(await judge(project), words).toEqual(start)
    await undo(project)
    expect(await judge(project), words).toEqual(end)
  }
})

test('a commit that the user makes after the crash of a revert stays, with its files', async ({ project }) => {
  const { revert } = await busyTurn(project)
  await project.killAtStep('journaled', revert)
  await sh(project, 'echo mine >a.txt; git commit -qam mine')
  const mine = await judge(project)
  await project.start()
  expect(await judge(project)).toEqual(mine)
})

test("a killed turn keeps its own commit, and gets none of the user's later refs", async ({ project }) => {
  await setUpRepository(project)
  await project.start()
  const id = await project.send('!echo agent >a.txt; git commit -qam agent; touch ../done; sleep 600')
  await expect.poll(() => project.exists('../done')).toBe(true)
  await project.end('SIGKILL')
  await sh(project, 'git tag mine idea; git branch -qm idea kept')
  await project.start()

  expect((await project.api.commits.get({ id })).git).toEqual([expect.stringMatching(/^branch main moved.*"agent"/)])
  await project.api.operations.revert({ id })
  expect(await project.git('for-each-ref', '--format=%(refname:short) %(subject)', 'refs/heads', 'refs/tags')).toBe(
    'kept idea\nmain second\nmine idea',
  )
  expect(await project.git('status', '-s')).toBe('')
})
