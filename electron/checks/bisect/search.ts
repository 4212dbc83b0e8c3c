/** How many more points are tried when none of the first passes, since a test may be younger than the session. */
const mostExtraTries = 12

/**
 * Neighbours of which the first passes and the second fails, given that the last item fails. It steps back from the
 * end in growing strides, so that it meets the latest break and not an old one. Null if it finds no pass.
 */
export async function findBreak<Item>(
  items: readonly Item[],
  passes: (item: Item) => Promise<boolean>,
): Promise<[passing: Item, failing: Item] | null> {
  const last = items.length - 1
  const at = (index: number): Item => items[index] as Item
  const tries = new Set<number>()
  for (let stride = 1; stride < 2 * last; stride *= 2) tries.add(Math.max(0, last - stride))
  for (let step = mostExtraTries; step > 0 && last > 0; step--)
    tries.add(Math.floor((last * step) / (mostExtraTries + 1)))

  const failing = [last]
  for (let low of tries) {
    if (!(await passes(at(low)))) {
      failing.push(low)
      continue
    }
    let high = Math.min(...failing.filter((index) => index > low))
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2)
      if (await passes(at(middle))) low = middle
      else high = middle
    }
    return [at(low), at(high)]
  }
  return null
}
