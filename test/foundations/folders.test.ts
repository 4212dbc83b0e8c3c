import { readdir, readFile } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { expect, test } from 'vitest'

const checkout = join(import.meta.dirname, '..', '..')

const roots = ['electron', 'renderer', 'shared']

type Import = readonly [from: string, to: string]

async function importsUnder(root: string): Promise<Import[]> {
  const names = await readdir(join(checkout, root), { recursive: true })
  const imports: Import[] = []
  for (const name of names.filter((file) => /\.tsx?$/.test(file))) {
    const from = posix.join(root, name)
    const source = await readFile(join(checkout, from), 'utf8')
    for (const [path] of source.matchAll(/(?<=(?:from |import |import\()')\.[^']+/g)) {
      imports.push([from, posix.join(from, '..', path)])
    }
  }
  return imports
}

/** The two sibling folders that an import crosses between. A folder's own files are no sibling of its subfolders. */
function crossing([from, to]: Import): Import | null {
  const [importer, imported] = [posix.dirname(from).split('/'), posix.dirname(to).split('/')]
  const depth = importer.findIndex((name, index) => name !== imported[index]) + 1
  if (depth === 0 || depth > imported.length) return null
  return [importer.slice(0, depth).join('/'), imported.slice(0, depth).join('/')]
}

/** The crossings that lie on a circle: those from whose end some path leads back to their start. */
function circles(imports: Import[]): string[] {
  const crossings = imports.map(crossing).filter((pair) => pair !== null)
  const closing = crossings.filter(([start, end]) => {
    const reached = new Set([end])
    for (const folder of reached) for (const [from, to] of crossings) if (from === folder) reached.add(to)
    return reached.has(start)
  })
  return [...new Set(closing.map((pair) => pair.join(' > ')))]
}

test.for(roots)('no sibling folders in %s import each other in a circle', async (root) => {
  const imports = await importsUnder(root)
  expect(imports).not.toEqual([])
  expect(circles(imports)).toEqual([])
})

test('a circle is found at any depth, although no file is in one', () => {
  const imports: Import[] = [
    ['top/in/a/one.ts', 'top/in/b/deep/two.ts'],
    ['top/in/b/three.ts', 'top/in/c/four.ts'],
    ['top/in/c/five.ts', 'top/in/a/six.ts'],
    ['top/in/c/five.ts', 'top/out/seven.ts'],
    ['top/in/a/one.ts', 'top/in/eight.ts'],
    ['top/in/nine.ts', 'top/in/a/one.ts'],
  ]
  expect(circles(imports)).toEqual(['top/in/a > top/in/b', 'top/in/b > top/in/c', 'top/in/c > top/in/a'])
})
