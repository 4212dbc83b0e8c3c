import { afterAll, beforeAll, test } from 'vitest'
import { isThorough } from '../support/thorough.ts'
import { Stage } from './stage.ts'
import { tellStory } from './story.ts'

let stage: Stage
beforeAll(async () => void (stage = await Stage.open()))
afterAll(() => stage.close())

const seeds = Array.from({ length: isThorough ? 30 : 10 }, (_, index) => index + 1)

test.for(seeds)(
  'story %i changes only what it names, as previewed, and files, marks and the model agree',
  async (seed) => {
    await tellStory(stage, seed)
  },
)
