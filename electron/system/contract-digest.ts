import { createHash } from 'node:crypto'
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

// Not `import.meta.dirname`, which electron-vite gets wrong in what its config imports.
const root = fileURLToPath(new URL('../..', import.meta.url))
const sources = [...globSync('shared/**/*.ts', { cwd: root }), 'electron/client/remote/frames.ts']

/**
 * Tells apart builds whose calls, events or frames may differ, which two of one version can. The same sources give the
 * same on every system. A build has the value in place of this file.
 */
export const contractDigest: string = sources
  .map((path) => path.replaceAll('\\', '/'))
  .sort()
  .reduce(
    (hash, path) => hash.update(readFileSync(join(root, path), 'utf8').replaceAll('\r', '')),
    createHash('sha256'),
  )
  .digest('hex')
  .slice(0, 12)
