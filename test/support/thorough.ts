import { inject } from 'vitest'

declare module 'vitest' {
  interface ProvidedContext {
    thorough: boolean
  }
}

/** `.ci/run` checks every case of a promise that has many alike. `npm test` checks a fixed share of them. */
export const isThorough = inject('thorough')

/** Every second case, from the first or the second by `turn`, so that two neighbouring tests cover all between them. */
export function shareOf<Case>(cases: readonly Case[], turn: number): Case[] {
  return cases.filter((_, index) => isThorough || index % 2 === turn % 2)
}
