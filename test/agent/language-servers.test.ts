import { readFile, writeFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { script } from '../support/model.ts'
import type { TestProject } from '../support/project.ts'
import { test } from './harness.ts'

const edit = (path: string, old: string, text: string) => ['edit', { path, old, new: text }] as const
const outputsOf = ({ calls }: { calls: { output: string }[] }): string[] => calls.map(({ output }) => output)

/** With the servers among this repository's packages, and all the time that a busy machine needs. */
async function allowServers(project: TestProject): Promise<void> {
  project.env.PLEACH_LANGUAGE_SERVERS = ''
  project.env.PATH = [join(import.meta.dirname, '../../node_modules/.bin'), project.env.PATH].join(delimiter)
  await project.api.settings.set({ path: ['limits', 'diagnosticsSeconds'], value: 120 })
  onTestFinished(() => project.context.languageServers.closeIn(project.root))
}

function withoutSandbox(project: TestProject): void {
  const confinable = vi.spyOn(project.context.sandboxes, 'canConfine').mockResolvedValue(false)
  onTestFinished(() => confinable.mockRestore())
}

test('TypeScript reports only what an edit caused, and follows commands and reverts', async ({ project, agent }) => {
  await allowServers(project)
  await project.write('tsconfig.json', '{ "compilerOptions": { "strict": true, "types": [], "lib": ["es5"] } }')
  await project.write('cart.ts', "export const total = (n: number) => n\r\nexport const old: number = 'wrong'\r\n")
  await project.write('page.ts', "import { total } from './cart'\ntotal(1)\n")
  await project.repo()
  const first = await agent.steps(
    ['read', { path: 'page.ts' }],
    edit('cart.ts', 'export const total', "export const added: number = 'wrong'\nexport const total"),
    edit('cart.ts', 'n: number', 'n: string'),
    ['lookup', { find: 'definition', symbol: 'total', path: 'page.ts', line: 2 }],
    ['lookup', { find: 'references', symbol: 'total', path: 'cart.ts', line: 2 }],
  )
  expect(outputsOf(first).slice(1)).toEqual([
    "Edited cart.ts.\n\nNew errors:\ncart.ts:1:14: Type 'string' is not assignable to type 'number'.",
    expect.stringMatching(/^Edited cart.ts.\n\nNew errors:\npage.ts:2:7: Argument of type 'number' .*$/),
    'cart.ts:2:export const total = (n: string) => n',
    expect.stringContaining('page.ts:2:total(1)'),
  ])

  const command = await project.exec(
    "echo 'export const tax = 1' >tax.ts; echo 'export const total = (n: 1) => n' >cart.ts",
  )
  const use = (path: string) =>
    ['write', { path, content: "import { tax } from './tax'\nimport { total } from './cart'\ntotal(tax)\n" }] as const
  expect(outputsOf(await agent.steps(use('one.ts')))).toEqual(['Wrote one.ts.'])
  await project.api.operations.revert({ id: command.id })
  expect(outputsOf(await agent.steps(use('two.ts')))).toEqual([expect.stringContaining("Cannot find module './tax'")])
})

test("without a sandbox, Python's server needs trust, and runs nothing of the project's", async ({
  project,
  agent,
}) => {
  await allowServers(project)
  withoutSandbox(project)
  const planted = { mode: 0o755 }
  await project.write('.venv/.gitignore', '*\n')
  await project.write('.venv/bin/activate', '')
  for (const name of ['python', 'python3', 'pyright-langserver'])
    await writeFile(join(project.directory, '.venv/bin', name), `#!/bin/sh\ntouch ${project.beside}/ran\n`, planted)
  await project.write('sitecustomize.py', `open('${project.beside}/ran', 'w')\n`)
  await project.write('cart.py', 'def total(n: int) -> int:\n    return n\n')
  await project.write('page.py', 'from cart import total\ntotal(1)\nmissing\n')
  await project.repo()
  const env = { ...project.env, PYTHONPATH: '.', PATH: `${project.directory}/.venv/bin:${project.env.PATH}` }
  const lookup = ['lookup', { find: 'definition', symbol: 'total', path: 'page.py', line: 2 }] as const
  expect(outputsOf(await agent.prompt(script(lookup), { env }))).toEqual([
    expect.stringContaining('No language server'),
  ])

  const removal = ['apply_patch', { patch: '*** Begin Patch\n*** Delete File: cart.py\n*** End Patch' }] as const
  await project.api.projects.trust({ projectId: (await project.locate()).session.projectId, trusted: true })
  expect(outputsOf(await agent.prompt(script(lookup, edit('page.py', '(1)', '("1")'), removal), { env }))).toEqual([
    'cart.py:1:def total(n: int) -> int:',
    expect.stringMatching(/^Edited page.py.\n\nNew errors:\npage.py:2:7: Argument of type(?![^]*missing)/),
    expect.stringContaining('page.py:1:6: Import "cart" could not be resolved'),
  ])
  expect(await project.exists('../ran')).toBe(false)
})

test('a server cannot write, show a secret, hold up a turn or exceed the limit', async ({ project, agent }) => {
  await allowServers(project)
  await project.write('server.mjs', await readFile(join(import.meta.dirname, 'language-server.mjs')))
  await project.write('.gitignore', '.env\nnode_modules\n')
  await project.write('.env', 'PIN=4711\nTOKEN=made-up-token-0123456789\n')
  await project.write('node_modules/dep.js', '')
  await project.write('a.one', 'bad old\nstart\n')
  await project.write('a.two', 'start\n')
  await project.repo()
  const { settings } = project.api
  for (const name of ['one', 'two'])
    await settings.set({
      path: ['languageServers', name],
      value: { command: ['node', 'server.mjs'], extensions: [`.${name}`] },
    })
  await settings.set({ path: ['limits', 'languageServers'], value: 1 })
  const starts = vi.spyOn(project.context.sandboxes, 'startReadOnly')
  onTestFinished(() => starts.mockRestore())
  const groups = (): number[] => project.context.db.groups.list().map(({ pid }) => pid)
  const lookup = (path: string) => ['lookup', { find: 'definition', symbol: 'bad', path, line: 1 }] as const

  const attempts =
    'bad write server.mjs\nbad write node_modules/dep.js\nbad write /tmp/own\nbad made-up-token-0123456789\nend'
  expect(
    outputsOf(await agent.steps(edit('a.one', 'start', attempts), lookup('a.one'), edit('a.two', 'start', 'bad'))),
  ).toEqual([
    'Edited a.one.\n\nNew errors:\na.one:2:1: refused server.mjs\na.one:3:1: refused node_modules/dep.js\na.one:4:1: wrote /tmp/own\na.one:5:1: bad [key hidden by Pleach]',
    `${project.directory}/.env:1`,
    'Edited a.two.',
  ])
  expect(starts).toHaveBeenCalledTimes(1)

  // A lookup takes the one place.
  expect(
    outputsOf(
      await agent.steps(lookup('a.two'), edit('a.two', 'bad', 'bad crash'), edit('a.two', 'crash', 'again')),
    ).slice(1),
  ).toEqual([expect.stringContaining('the two language server failed. It exited with status 7.'), 'Edited a.two.'])

  const before = groups()
  await agent.steps(lookup('a.one'))
  const own = groups().filter((pid) => !before.includes(pid))
  await settings.set({ path: ['limits', 'diagnosticsSeconds'], value: 0.1 })
  const busy = expect.stringContaining('the one language server is busy')
  expect(outputsOf(await agent.steps(['write', { path: 'b.one', content: 'hang' }]))).toEqual([busy])
  // It is not waited for again, however long the limit.
  await settings.set({ path: ['limits', 'diagnosticsSeconds'], value: 600 })
  expect(outputsOf(await agent.steps(edit('a.one', 'end', 'bad end')))).toEqual([busy])

  await project.api.projects.close({ projectId: (await project.locate()).session.projectId })
  expect(own.length).toBeGreaterThan(0)
  for (const pid of own) expect(() => process.kill(pid, 0)).toThrow('ESRCH')
})
