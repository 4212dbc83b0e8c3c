import { readlinkSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { statOf } from '../../snapshots/disk.ts'

const mostLinks = 40

export interface Way {
  readonly real: string
  /** Each link that was followed, and the name that the whole path had at that moment. */
  readonly links: readonly { readonly link: string; readonly name: string }[]
}

/** How the system gets from `path` to what is there. Null if nothing is. */
export function wayTo(path: string): Way | null {
  const links: { link: string; name: string }[] = []
  const rest = path.split('/')
  let real = '/'
  while (rest.length > 0) {
    const next = join(real, rest.shift() ?? '')
    const stats = statOf(next)
    if (!stats || links.length > mostLinks) return null
    if (stats.isSymbolicLink()) {
      links.push({ link: next, name: join(next, ...rest) })
      const target = readlinkSync(next)
      rest.unshift(...target.split('/'))
      if (isAbsolute(target)) real = '/'
    } else {
      real = next
    }
  }
  return { real, links }
}
