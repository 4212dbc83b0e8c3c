import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { built } from '../support/window.ts'

test('the page starts without zod, which one value imported from beside a schema would bring in', async () => {
  const read = (path: string) => readFile(join(built, '../renderer', path), 'utf8')
  const scripts = (await read('index.html')).match(/assets\/[^"]+\.js/g)!
  for (const script of scripts) expect((await read(script)).includes('ZodError'), script).toBe(false)
})
