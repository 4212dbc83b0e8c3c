import { randomInt } from 'node:crypto'
import { chunk, range } from 'es-toolkit'
import { expect, test } from 'vitest'
import { messageOf } from '../../shared/errors.ts'
import { Stage } from '../stories/stage.ts'
import { tellStory } from '../stories/story.ts'

const first = randomInt(1e9)
const count = Number(process.env.PLEACH_SOAK_STORIES ?? 1000)
const seeds = process.env.PLEACH_SOAK_SEEDS?.split(',').map(Number) ?? range(first, first + count)
const storiesPerHost = 50

test(`${seeds.length} stories hold`, { timeout: (seeds.length + 10) * 60_000 }, async () => {
  const failed: number[] = []
  let lines = 0
  for (const lot of chunk(seeds, storiesPerHost)) {
    const stage = await Stage.open()
    for (const seed of lot) {
      try {
        lines += (await tellStory(stage, seed)).length
      } catch (error) {
        failed.push(seed)
        console.log(messageOf(error))
      }
    }
    await stage.close()
  }
  console.log(`Seeds ${seeds[0]} to ${seeds.at(-1)}: ${failed.length} failed, and the rest had ${lines} lines.`)
  expect(failed).toEqual([])
})
