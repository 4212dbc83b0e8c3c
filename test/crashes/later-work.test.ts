import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect } from 'vitest'
import { shareOf } from '../support/thorough.ts'
import type { CrashStep } from './killable-project.ts'
import { readFiles, test, type KillableProject } from './killable.ts'

const start = '1\n2\n3\n4\n5\n'
const changed = 'one\n2\n3\n4\n5\n'
const change = 'for file in notes.txt other.txt; do printf "one\\n2\\n3\\n4\\n5\\n" >$file; done'

async function open(project: KillableProject): Promise<void> {
  await project.write('notes.txt', start)
  await project.write('other.txt', start)
  await project.repo()
  await project.start()
}

async function step(project: KillableProject, verb: 'undo' | 'redo'): Promise<void> {
  const { workspaceId } = await project.locate()
  expect(await project.api.operations[verb]({ workspaceId })).toMatchObject({ status: 'applied', skipped: [] })
}

/** An operation that takes both files from `from` to `to`, and whether the graph has it as done. */
interface Prepared {
  readonly from: string
  readonly to: string
  run(): Promise<unknown>
  isDone(): Promise<boolean>
}

const operations: Record<string, (project: KillableProject) => Promise<Prepared>> = {
  async revert(project) {
    const { id } = await project.exec(change)
    return {
      from: changed,
      to: start,
      run: () => project.api.operations.revert({ id }),
      isDone: async () => (await project.locate()).branch.revertedIds.includes(id),
    }
  },
  async merge(project) {
    const into = (await project.locate()).branch.id
    const { id, branch } = await project.api.turns.spawn({ branchId: into, prompt: `!${change}`, env: project.env })
    await project.api.turns.wait({ id })
    return {
      from: start,
      to: changed,
      run: () => project.api.operations.merge({ into, branches: [branch.id], env: project.env }),
      async isDone() {
        const { branches } = await project.api.sessions.get({ sessionId: branch.sessionId })
        return branches.find((each) => each.id === branch.id)!.status === 'merged'
      },
    }
  },
}

describe.for(Object.entries(operations))('a killed %s', ([name, prepare]) => {
  const turn = Object.keys(operations).indexOf(name)

  test.for(shareOf(['journaled', 'written'] as const, turn))(
    'is finished around an edit that was made once it was %s',
    async (crashStep, { project }) => {
      await open(project)
      const { from, to, run, isDone } = await prepare(project)
      await project.killAtStep(crashStep, run)
      await project.write('notes.txt', `${await project.read('notes.txt')}mine\n`)
      await project.start()

      expect([await project.read('notes.txt'), await project.read('other.txt')]).toEqual([`${to}mine\n`, to])
      expect(await isDone()).toBe(true)
      await step(project, 'undo')
      expect([await project.read('notes.txt'), await project.read('other.txt')]).toEqual([`${from}mine\n`, from])
    },
  )

  test.for(shareOf(['journaled', 'written'] as const, turn + 1))(
    'is taken back whole, and says so, if its own line was edited once it was %s',
    async (crashStep, { project }) => {
      const mine = 'mine\n2\n3\n4\n5\n'
      await open(project)
      const { from, run, isDone } = await prepare(project)
      await project.killAtStep(crashStep, run)
      await project.write('notes.txt', mine)
      await project.start()

      expect([await project.read('notes.txt'), await project.read('other.txt')]).toEqual([mine, from])
      expect(await isDone()).toBe(false)
      expect(await project.api.inbox.list()).toContainEqual(
        expect.objectContaining({ kind: 'failed', text: expect.stringContaining('notes.txt') }),
      )
      expect(await run()).toMatchObject({ status: 'conflict', conflicts: [{ path: 'notes.txt' }] })
    },
  )
})

const later = { 'later.txt': expect.stringContaining('later'), 'notes.txt': expect.stringContaining('later') }

/** Kills a reset or a removal, writes in the worktree's folder, and starts again. Answers with that folder. */
async function writeAfterKilled(project: KillableProject, call: 'reset' | 'remove', at: CrashStep): Promise<string> {
  await open(project)
  const { session, workspaceId } = await project.locate()
  const { directory } = await project.api.worktrees.create({ projectId: session.projectId, wait: true })
  await project.write(join(directory, 'earlier.txt'), 'earlier\n')
  await project.killAtStep(at, () => project.api.worktrees[call]({ directory, askedFrom: workspaceId }))
  await project.write(join(directory, 'later.txt'), 'later\n')
  await project.write(join(directory, 'notes.txt'), 'later\n')
  await project.start()
  return directory
}

test.for([
  ['reset', 'saved'],
  ['remove', 'saved'],
  ['remove', 'journaled'],
] as const)('a killed %s that was only %s is given up for what was written since', async ([call, at], { project }) => {
  const directory = await writeAfterKilled(project, call, at)
  expect(await readFiles(directory)).toMatchObject({ ...later, 'earlier.txt': expect.stringContaining('earlier') })
})

test.for(['journaled', 'written'] as const)(
  'a reset that was killed once it was %s spares what was written since, and so do its undo and redo',
  async (at, { project }) => {
    const directory = await writeAfterKilled(project, 'reset', at)
    expect(await readFiles(directory)).toMatchObject(later)
    expect(await project.exists(join(directory, 'earlier.txt'))).toBe(false)
    await step(project, 'undo')
    expect(await project.read(join(directory, 'earlier.txt'))).toBe('earlier\n')
    await step(project, 'redo')
    expect(await readFiles(directory)).toMatchObject(later)
  },
)

test('a folder that took the place of a worktree after its killed removal is left alone', async ({ project }) => {
  const directory = await writeAfterKilled(project, 'remove', 'written')
  await expect(step(project, 'undo')).rejects.toThrow('something else has that folder now')
  expect(await readFiles(directory)).toEqual(later)
  await rm(directory, { recursive: true })
  await step(project, 'undo')
  expect(await project.read(join(directory, 'earlier.txt'))).toBe('earlier\n')
})

test('what the user writes before or after a turn dies with its host is no part of that turn', async ({ project }) => {
  await open(project)
  const id = await project.send('!echo half >half.txt; sleep 600')
  await expect.poll(() => project.exists('half.txt')).toBe(true)
  await project.write('other.txt', 'saved meanwhile\n')
  await project.end('SIGKILL')
  // A dead turn ends a second after its last sign of life.
  await sleep(1500)
  await project.write('later.txt', 'later\n')
  await project.write('notes.txt', 'later\n')
  await project.start()

  expect(await project.api.commits.get({ id })).toMatchObject({ status: 'interrupted', files: [{ path: 'half.txt' }] })
  await project.api.operations.revert({ id })
  expect([await project.read('later.txt'), await project.read('notes.txt')]).toEqual(['later\n', 'later\n'])
  expect([await project.exists('half.txt'), await project.read('other.txt')]).toEqual([false, 'saved meanwhile\n'])
})
