import { expect } from 'vitest'
import { testInOwnHost as test } from '../support/project.ts'
import { branches, cloneWithFiles, createSixteen, remove } from '../worktrees/worktree-steps.ts'

test('sixteen creations and removals at once succeed twenty times running', async ({ project }) => {
  await cloneWithFiles(project, 255)
  for (let round = 0; round < 20; round++) {
    const worktrees = await createSixteen(project)
    for (const { directory } of worktrees) expect(await project.git('-C', directory, 'status', '--short')).toBe('')
    expect((await project.git('worktree', 'list')).split('\n')).toHaveLength(17)
    await Promise.all(worktrees.map(({ directory }) => remove(project, directory)))
    expect(await branches(project)).toEqual(['main'])
  }
})
