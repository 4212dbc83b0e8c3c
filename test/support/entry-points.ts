import { join } from 'node:path'
import { inject } from 'vitest'

/** What `system/entry-points.ts` answers in a build. The test configuration puts this file in its place. */
export function entryPoint(name: string): string {
  return join(inject('bundles'), `${name}.js`)
}
