import type { Branch, Work } from './model.ts'
import type { Manner } from './preview.ts'

/** The chance in a step. Picks count from the newest, so they still mean something once earlier steps are shrunk away. */
export interface Dice extends Manner {
  readonly first: number
  readonly second: number
  readonly coin: boolean
}

export function pick<Item>(items: readonly Item[], roll: number): Item | undefined {
  return items.at(-1 - (roll % items.length))
}

export function isOnDisk(branch: Branch): boolean {
  return branch.folder.directory !== null
}

export function pickWork(
  branches: readonly Branch[],
  { first, second }: Dice,
  fits: (branch: Branch, work: Work) => boolean,
): [Branch, Work] | [undefined, undefined] {
  const worksOf = (branch: Branch): Work[] => branch.line.filter((work) => fits(branch, work))
  const branch = pick(
    branches.filter((each) => worksOf(each).length > 0),
    first,
  )
  return branch ? [branch, pick(worksOf(branch), second)!] : [undefined, undefined]
}
