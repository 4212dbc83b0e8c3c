import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { TurnResult } from '../../shared/sessions.ts'
import type { KillableProject } from '../crashes/killable-project.ts'
import { pixel } from '../support/images.ts'
import { script } from '../support/model.ts'
import { contentsOf } from './contents.ts'

/** Fills the home of a running host, whose project holds `notes.txt` and an ignored `.env`. */
type Fill = (project: KillableProject) => Promise<unknown>

const edit = [
  ['read', { path: 'notes.txt' }],
  ['edit', { path: 'notes.txt', old: 'two', new: '2' }],
] as const

async function spawn(project: KillableProject, label: string): Promise<TurnResult & { branchId: string }> {
  const branchId = (await project.locate()).branch.id
  const { id, branch } = await project.api.turns.spawn({ branchId, label, prompt: `!echo ${label} >${label}.txt` })
  return { ...(await project.api.turns.wait({ id })), branchId: branch.id }
}

/** A worktree with a commit of its own, and with a staged, a changed, an untracked and an ignored file. */
async function worktreeWithWork(
  project: KillableProject,
  name: string,
): Promise<{ directory: string; askedFrom: string }> {
  const { session, workspaceId } = await project.locate()
  const { directory } = await project.api.worktrees.create({ projectId: session.projectId, name, wait: true })
  for (const file of ['committed.txt', 'staged.txt', 'notes.txt', 'untracked.txt', '.env'])
    await project.write(join(directory, file), `${name}\n`)
  await project.git('-C', directory, 'add', 'committed.txt')
  await project.git('-C', directory, 'commit', '-q', '-m', name)
  await project.git('-C', directory, 'add', 'staged.txt')
  return { directory, askedFrom: workspaceId }
}

const settled: Fill = async (project) => {
  const { api } = project
  const { session, branch, workspaceId } = await project.locate()
  const [branchId, projectId] = [branch.id, session.projectId]
  const wait = async (starting: Promise<{ id: string }>): Promise<TurnResult> =>
    api.turns.wait({ id: (await starting).id })

  const prompt = `Edit the notes\n${script(...edit, 'Edited.')}`
  const edited = await wait(api.turns.send({ branchId, prompt, images: [pixel], approve: 'all' }))
  await api.commits.pin({ id: edited.id, pinned: true })
  await api.operations.revert({ id: (await project.exec('echo dropped >dropped.txt')).id })
  const pair = await project.exec('echo left >left.txt; echo right >right.txt')
  await api.operations.revert({ id: pair.id, files: ['right.txt'] })
  await api.branches.compact({ branchId })

  const red = await spawn(project, 'red')
  const merge = await api.operations.merge({ into: branchId, branches: [red.branchId] })
  await project.exec('echo old >old.txt')
  await api.operations.rewind({ id: merge.id! })
  await project.exec('echo new >new.txt')
  await api.branches.discard({ branchId: (await spawn(project, 'blue')).branchId })
  const fork = await api.branches.fork({ commitId: pair.id, label: 'forked' })
  await wait(api.turns.send({ branchId: fork.branchId, prompt: '!echo forked >forked.txt' }))
  await api.worktrees.reset({ ...(await worktreeWithWork(project, 'reset')), wait: true })
  await api.worktrees.remove(await worktreeWithWork(project, 'removed'))
  await project.exec('echo KEY=2 >.env')
  await project.exec('echo undone >undone.txt')
  await api.operations.undo({ workspaceId })

  await api.branches.saveDraft({ branchId, text: 'An unsent draft', images: [pixel] })
  const line = { path: 'notes.txt', blob: '0'.repeat(40), side: 'additions', lineNumber: 2, line: '2' } as const
  for (const draft of [
    { type: 'comment', id: 'comment', branchId, ...line, text: 'An unsent comment' },
    { type: 'conflict', id: 'conflict', projectId, path: 'notes.txt', progress: 'take' },
    { type: 'context', id: 'context', branchId: fork.branchId, original: 'Offered', text: 'Edited' },
  ] as const)
    await api.review.saveDraft({ draft })
  await api.sessions.update({ sessionId: session.id, title: 'Everything', pinned: true })
  await api.projects.saveSettings({ projectId, settings: { checkCommand: 'true' } })
  await api.settings.set({ path: ['theme'], value: 'dark' })
  await api.storage.clean()
  await project.write('../contents.json', JSON.stringify(await contentsOf(api)))
}

function killedRevert(step: 'journaled' | 'written'): Fill {
  return async (project) => {
    const { id } = await project.exec('echo turn >notes.txt; echo turn >added.txt')
    await project.killAtStep(step, () => project.api.operations.revert({ id }))
  }
}

function killedMerge(step: 'journaled' | 'recorded'): Fill {
  return async (project) => {
    const into = (await project.locate()).branch.id
    const { branchId } = await spawn(project, 'red')
    await project.killAtStep(step, () => project.api.operations.merge({ into, branches: [branchId] }))
  }
}

const killedUndo: Fill = async (project) => {
  const { workspaceId } = await project.locate()
  await project.exec('echo turn >notes.txt; echo turn >added.txt')
  await project.killAtStep('journaled', () => project.api.operations.undo({ workspaceId }))
}

const killedRewind: Fill = async (project) => {
  const { id } = await project.exec('echo kept >kept.txt')
  await project.exec('echo turn >notes.txt; echo turn >added.txt')
  await project.killAtStep('journaled', () => project.api.operations.rewind({ id }))
}

const killedRestore: Fill = async (project) => {
  const { id } = await project.exec('echo turn >notes.txt; echo turn >added.txt')
  await project.api.operations.revert({ id })
  await project.killAtStep('journaled', () => project.api.operations.restore({ id }))
}

function killedOnWorktree(call: 'remove' | 'reset', words: string): Fill {
  return async (project) => {
    const target = await worktreeWithWork(project, 'side')
    await project.killAtGit(words, () => project.api.worktrees[call](target))
  }
}

function killedUndoOnWorktree(call: 'remove' | 'reset', words: string): Fill {
  return async (project) => {
    const target = await worktreeWithWork(project, 'side')
    await project.api.worktrees[call](target)
    await project.killAtGit(words, () => project.api.operations.undo({ workspaceId: target.askedFrom }))
  }
}

const killedTurn: Fill = async (project) => {
  const branchId = (await project.locate()).branch.id
  await project.send(script(...edit, ['shell', { command: 'echo half >half.txt; sleep 10' }]))
  await project.api.turns.send({ branchId, prompt: 'A queued message', images: [pixel] })
  while (!(await project.exists('half.txt'))) await sleep(50)
  await project.end('SIGKILL')
}

/** A host finishes what a kill left as it starts, so each kill has a home of its own. */
export const homes = {
  settled,
  'revert-journaled': killedRevert('journaled'),
  'revert-written': killedRevert('written'),
  'undo-journaled': killedUndo,
  'rewind-journaled': killedRewind,
  'restore-journaled': killedRestore,
  'merge-journaled': killedMerge('journaled'),
  'merge-recorded': killedMerge('recorded'),
  removal: killedOnWorktree('remove', 'branch --quiet -D'),
  reset: killedOnWorktree('reset', 'reset --quiet --hard'),
  'undo-of-removal': killedUndoOnWorktree('remove', 'symbolic-ref HEAD'),
  'undo-of-reset': killedUndoOnWorktree('reset', 'reset --quiet --hard'),
  turn: killedTurn,
} satisfies Record<string, Fill>
