import * as fc from 'fast-check'
import { checkAll } from './checks.ts'
import type { Dice } from './dice.ts'
import { merge, restore, revert } from './mark-steps.ts'
import { retry, rewind } from './rewind-steps.ts'
import type { Stage } from './stage.ts'
import { fork, session, spawn, turn } from './turn-steps.ts'
import { redo, undo } from './undo-steps.ts'
import { edit, git, land, teammate, write } from './user-steps.ts'
import { World } from './world.ts'
import { discard, remove, reopen, reset } from './worktree-steps.ts'

/** A step that finds nothing to act on does nothing. */
type Step = (world: World, dice: Dice) => Promise<void> | void

const weights = new Map<Step, number>([
  [turn, 4],
  [spawn, 2],
  [fork, 2],
  [session, 1],
  [revert, 4],
  [restore, 3],
  [rewind, 2],
  [retry, 2],
  [merge, 5],
  [discard, 1],
  [reopen, 2],
  [remove, 2],
  [reset, 1],
  [land, 2],
  [undo, 6],
  [redo, 5],
  [write, 2],
  [edit, 2],
  [git, 2],
  [teammate, 2],
])

const move = fc.record({
  step: fc.constantFrom(...[...weights].flatMap(([step, weight]) => Array<Step>(weight).fill(step))),
  first: fc.nat(11),
  second: fc.nat(11),
  coin: fc.boolean(),
  choice: fc.constantFrom('keep', 'take'),
  meddles: fc.nat(5).map((roll) => roll === 0),
})

type Story = readonly (Dice & { readonly step: Step })[]

export interface Telling {
  readonly told: readonly string[]
  readonly failure: Error | null
}

async function play(stage: Stage, story: Story): Promise<Telling> {
  const world = await World.open(stage)
  try {
    for (const { step, ...dice } of story) {
      const length = world.told.length
      await step(world, dice)
      if (world.told.length > length) await checkAll(world)
    }
    return { told: world.told, failure: null }
  } catch (error) {
    return { told: world.told, failure: error as Error }
  } finally {
    await stage.api.projects.close({ projectId: world.projectId })
  }
}

/** Leaves out steps, last first, for as long as the story still fails. */
async function shrink(stage: Stage, story: Story, telling: Telling): Promise<Telling> {
  for (let index = story.length - 1; index >= 0; index--) {
    const shorter = story.toSpliced(index, 1)
    const retold = await play(stage, shorter)
    if (retold.failure) [story, telling] = [shorter, retold]
  }
  return telling
}

/** Plays the story of a seed, and answers with its lines. A failure throws the shortest story found that fails too. */
export async function tellStory(stage: Stage, seed: number, { shrinks = true } = {}): Promise<readonly string[]> {
  const moves = await fc.sample(fc.noBias(move), { seed, numRuns: 13 })
  const story = moves.with(0, { ...moves[0]!, step: moves[0]!.first < 3 ? session : turn })
  const telling = await play(stage, story)
  if (!telling.failure) return telling.told
  const { told, failure } = shrinks ? await shrink(stage, story, telling) : telling
  throw new Error([`The story of seed ${seed} fails:`, ...told, `→ ${failure!.message}`].join('\n  '), {
    cause: failure,
  })
}
