import { expect } from 'vitest'
import { changeWorkspace } from '../../electron/workspaces/records.ts'
import { operations } from '../../electron/operations/undo-log.ts'
import { merge, spawn, test } from './story.ts'

test("start-up removes a merged sub-agent's worktree that was still being saved", async ({ project }) => {
  await project.repo()
  const task = await spawn(project, 'task', 'echo t >t.txt')
  const { workspaceId } = await project.locate({ directory: task.directory })
  // The state that a kill leaves between the merge's record and the worktree's save.
  await project.git('worktree', 'lock', task.directory)
  const { id } = await merge(project, ['task'])
  await project.git('worktree', 'unlock', task.directory)
  operations.update(project.context.db, id!, { unsettled: true })
  changeWorkspace(project.context, workspaceId, { status: 'removing' })
  await project.restart()
  expect([await project.exists('t.txt'), await project.exists(task.directory)]).toEqual([true, false])
})
