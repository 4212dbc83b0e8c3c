import { randomInt } from 'node:crypto'
import { expect, test } from 'vitest'
import { messageOf } from '../../shared/errors.ts'
import { Stage } from '../stories/stage.ts'
import { tellStory } from '../stories/story.ts'

const count = Number(process.env.PLEACH_SOAK_STORIES ?? 1000)
const firstSeed = Number(process.env.PLEACH_SOAK_SEED ?? randomInt(1e9))
const storiesPerHost = 50

test(`${count} stories hold, from seed ${firstSeed} on`, { timeout: (count + 10) * 60_000 }, async () => {
  const failed: number[] = []
  let lines = 0
  for (let start = 0; start < count; start += storiesPerHost) {
    const stage = await Stage.open()
    for (let seed = firstSeed + start; seed < firstSeed + Math.min(start + storiesPerHost, count); seed++) {
      try {
        lines += (await tellStory(stage, seed)).length
      } catch (error) {
        failed.push(seed)
        console.log(messageOf(error))
      }
    }
    await stage.close()
  }
  console.log(
    `Seeds ${firstSeed} to ${firstSeed + count - 1}: ${failed.length} failed, and the rest had ${lines} lines.`,
  )
  expect(failed).toEqual([])
})
