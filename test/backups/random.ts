import * as fc from 'fast-check'

/** Choices that a property makes as it goes, since what is possible depends on what came before. */
export class Dice {
  readonly #generate: fc.GeneratorValue

  constructor(generate: fc.GeneratorValue) {
    this.#generate = generate
  }

  below(limit: number): number {
    return this.#generate(fc.noBias<number>, anyNumber) % limit
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)]!
  }
}

const anyNumber = fc.nat()
// Read now, since a test with a host runs in the host's environment.
const { PLEACH_SEED = 1, PLEACH_RUNS = 1 } = process.env

/** Runs a story `runs` times. PLEACH_SEED and PLEACH_RUNS (a multiplier) explore further. */
export function forRandomStories(runs: number, story: (dice: Dice) => Promise<void>): Promise<void> {
  return fc.assert(
    fc.asyncProperty(fc.gen(), (generate) => story(new Dice(generate))),
    {
      seed: Number(PLEACH_SEED),
      numRuns: runs * Number(PLEACH_RUNS),
      endOnFailure: true,
    },
  )
}
