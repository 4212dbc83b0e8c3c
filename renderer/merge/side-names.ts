/** What to call the sides of a conflict that is not between branches. */
export interface SideNames {
  /** What is there now. */
  readonly ours: string
  /** What the operation would bring. */
  readonly theirs: string
}

export function named<Side extends { label: string }>(
  sides: readonly Side[],
  names: SideNames | undefined,
): readonly Side[] {
  return names ? sides.map((side, index) => ({ ...side, label: index === 0 ? names.ours : names.theirs })) : sides
}
