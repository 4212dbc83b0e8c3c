import { copyFile } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { Scratch } from '../support/scratch.ts'

const checkout = join(import.meta.dirname, '..', '..')

/** The rules that the project's configuration reports for files that each import one thing. */
async function brokenRules(imports: Record<string, string>): Promise<string[]> {
  const scratch = new Scratch()
  onTestFinished(() => scratch.remove())
  await copyFile(join(checkout, '.oxlintrc.json'), join(scratch.directory, '.oxlintrc.json'))
  for (const [path, imported] of Object.entries(imports)) {
    await scratch.write(path, `import * as other from '${imported}'\nexport const value = () => other\n`)
  }
  const options = { cwd: scratch.directory, preferLocal: true, localDir: checkout, reject: false }
  const { stdout } = await execa('oxlint', ['--format', 'json'], options)
  return [...new Set<string>(JSON.parse(stdout).diagnostics.map(({ code }: { code: string }) => code))]
}

test.for([
  ['electron/git/a.ts', '../graph/b.ts'],
  ['electron/agents/child/a.ts', '../../snapshots/b.ts'],
  ['electron/operations/kinds/a.ts', '../../turns/b.ts'],
  ['electron/workspaces/a.ts', '../graph/b.ts'],
  ['electron/ship/a.ts', '../turns/b.ts'],
  ['electron/system/a.ts', '../db/b.ts'],
  ['electron/host/a.ts', 'electron'],
  ['electron/app/a.ts', '../../renderer/b.ts'],
  ['renderer/chat/a.ts', '../../electron/db/b.ts'],
  ['renderer/state/a.ts', '../actions/b.ts'],
  ['renderer/chat/a.ts', '../layout/b.ts'],
  ['shared/a.ts', '../electron/db/b.ts'],
] as const)('the linter refuses %s importing %s', async ([path, imported]) => {
  expect(await brokenRules({ [path]: imported })).toEqual(['eslint(no-restricted-imports)'])
})

test.for(['renderer/a.ts', 'shared/a.ts'])("the linter keeps Node's modules out of %s", async (path) => {
  expect(await brokenRules({ [path]: 'node:fs' })).toEqual(['import(no-nodejs-modules)'])
})

test('the linter refuses a circle inside one layer', async () => {
  expect(await brokenRules({ 'electron/git/a.ts': './b.ts', 'electron/git/b.ts': './a.ts' })).toEqual([
    'import(no-cycle)',
  ])
})

test('the linter accepts imports that run downwards', async () => {
  const imports = {
    'electron/app/a.ts': 'electron',
    'electron/graph/a.ts': '../git/b.ts',
    'renderer/a.ts': '../shared/b.ts',
  }
  expect(await brokenRules(imports)).toEqual([])
})
