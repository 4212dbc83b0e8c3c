/** Sides that have the same become one, under all their labels. The first is the target's, which keeps its own. */
export function distinct<Each extends { readonly label: string }>(
  sides: readonly Each[],
  contentOf: (side: Each) => string,
): Each[] {
  return Array.from(Map.groupBy(sides, contentOf).values(), (alike, index) => {
    const labels = new Set((index === 0 ? alike.slice(0, 1) : alike).map(({ label }) => label))
    return alike.slice(0, 1).map((side) => ({ ...side, label: [...labels].join(', ') }))
  }).flat()
}
