import { chmod, readFile, rename, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { Locator, Page } from 'playwright'
import { script } from '../support/model.ts'
import { isRunning } from '../support/processes.ts'
import { askAboutCommands, hostOf, inspectScreen, resize } from '../support/screens.ts'
import { expect, test, type TestDesktop } from '../support/window.ts'
import { crashAndRestart, dragToMerge, toastOf } from './graph-gestures.ts'
import { openWithSubAgents, poem, writes } from './sub-agents.ts'

const mergeButton = (preview: Locator): Locator => preview.getByRole('button', { name: 'Merge', exact: true })

async function openPreview(desktop: TestDesktop, page: Page): Promise<Locator> {
  await expect(page.getByRole('radio', { name: 'Graph', exact: true })).toBeVisible()
  await desktop.clickMenu('merge')
  return page.getByRole('dialog', { name: /^Merge / })
}

test('delete, rename and mode conflicts are each a choice, and Markers leaves a file to the editor', async ({
  desktop,
}) => {
  const at = (path: string): string => join(desktop.directory, path)
  await desktop.write('legacy.ts', 'export const old = true\n')
  await desktop.write('story.txt', 'Once upon a time\nthere was a file\nwith two new names.\n')
  await desktop.write('run.sh', 'echo run\n')
  const red = `rm legacy.ts; mv story.txt red.txt; chmod 755 run.sh; ${writes('poem.txt', poem('red', '10'))}`
  const page = await openWithSubAgents(desktop, { red }, async () => {
    await desktop.write('legacy.ts', 'export const old = false // still used\n')
    await rename(at('story.txt'), at('mine.txt'))
    await chmod(at('run.sh'), 0o600)
    await desktop.write('poem.txt', poem('mine', '10'))
  })
  const preview = await dragToMerge(page, 'red', 'main', '4 conflicts')
  const choices = [
    ['mine.txt rename', 'It is named mine.txt here and named red.txt by red.', 'Take'],
    ['run.sh mode', 'given mode 600 here', 'Take'],
    ['poem.txt', 'The same lines are changed', 'Markers'],
    ['legacy.ts delete', 'deleted by red', 'Keep'],
  ] as const
  for (const [row, explanation, choice] of choices) {
    await expect(mergeButton(preview)).toBeDisabled()
    await preview.getByRole('button', { name: row }).click()
    await expect(preview).toContainText(explanation)
    await preview.getByRole('radio', { name: choice, exact: true }).click()
  }
  await inspectScreen(desktop, 'merge-delete')
  await mergeButton(preview).click()

  await expect(toastOf(page, 'Merged red')).toBeVisible()
  expect(await desktop.read('legacy.ts')).toContain('still used')
  expect([await desktop.exists('mine.txt'), await desktop.exists('red.txt')]).toEqual([false, true])
  expect((await stat(at('run.sh'))).mode & 0o777).toBe(0o755)
  expect(await desktop.read('poem.txt')).toBe(poem('<<<<<<< main\nmine\n=======\nred\n>>>>>>> red', '10'))
})

test('each side of a conflict bears its branch’s name, and a choice writes what it shows', async ({ desktop }) => {
  const json = (entries: string): string => `{\n  ${entries}\n}\n`
  await desktop.write('package.json', json('"name": "shop"'))
  const side = (name: string, last: string): string =>
    `${writes('poem.txt', poem(name, last))}; ${writes('package.json', json(`"name": "${name}"`))}`
  const page = await openWithSubAgents(desktop, { red: side('red', 'more'), blue: side('blue', '10') })
  const preview = await openPreview(desktop, page)
  const choose = (name: string): Promise<void> => preview.getByRole('radio', { name, exact: true }).click()
  const added = preview.locator('[data-line][data-line-type="change-addition"]')

  await expect(preview.locator('.hunk-side')).toHaveText([/^main.*shop/, /^red.*red/, /^blue.*blue/])
  for (const name of ['red', 'blue']) await preview.getByRole('checkbox', { name }).check()
  await expect(preview).toContainText('invalid JSON at line 3')
  await expect(preview).toContainText('0 of 2 conflicts resolved')
  await inspectScreen(desktop, 'merge-three-sides')
  await preview.getByRole('checkbox', { name: 'blue' }).uncheck()
  await expect(preview).toContainText('1 of 2 conflicts resolved')

  await preview.getByRole('button', { name: 'poem.txt' }).click()
  await expect(preview).toContainText('more')
  await choose('Keep')
  await expect(preview.locator('figure pre')).toHaveText(poem('1', '10'))
  await choose('Take red')
  await expect(added).toHaveText(['red', 'more'])
  await choose('Take blue')
  await expect(added).toHaveText(['blue', 'more'])
  await inspectScreen(desktop, 'merge-whole-file')
  await mergeButton(preview).click()
  const read = (): Promise<string[]> => Promise.all(['package.json', 'poem.txt'].map((path) => desktop.read(path)))
  await toastOf(page, 'Merged red, blue').hover()
  expect(await read()).toEqual([json('"name": "red"'), poem('blue', 'more')])

  await toastOf(page, 'Merged red, blue').getByRole('button', { name: 'Undo' }).click()
  await expect(toastOf(page, 'Undid')).toBeVisible()
  await openPreview(desktop, page)
  await expect(preview).toContainText('Resolved as it was last time')
  await mergeButton(preview).click()
  await expect.poll(read).toEqual([json('"name": "red"'), poem('blue', 'more')])
})

test('a hand edit keeps mixed line ends and Latin-1, and outlives the dialog, a crash and a change to the file', async ({
  desktop,
}) => {
  const code = (value: string, last = 'end()'): Buffer =>
    Buffer.from(
      `// café\r\nconst a = 1\nconst b = ${value}\n\r\nconst c = 3\r\n/*\n>>>>>>> not a marker\n*/\n${last}`,
      'latin1',
    )
  await desktop.write('code.ts', code('2'))
  await desktop.write('../red.ts', code("'red'"))
  let page = await openWithSubAgents(desktop, { red: `cp "${desktop.directory}/../red.ts" code.ts` }, () =>
    desktop.write('code.ts', code("'mine'")),
  )
  let preview = await openPreview(desktop, page)
  await expect(preview.locator('.hunk-side span[style]', { hasText: /^const/ })).toHaveCount(2)
  await preview.getByRole('button', { name: 'Edit by hand' }).click()
  await expect(preview.getByLabel('Contents of code.ts')).toBeFocused()
  await expect(preview.locator('.hand-edit span[style]', { hasText: /^const/ }).first()).toBeVisible()
  await resize(desktop, 900, 600)
  await inspectScreen(desktop, 'merge-by-hand')
  for (let line = 0; line < 5; line++) await page.keyboard.press('Shift+ArrowDown')
  await page.keyboard.insertText("const b = 'ours'\n—")
  await mergeButton(preview).click()
  await expect(toastOf(page, 'cannot hold "—"')).toBeVisible()
  await preview.getByLabel('Contents of code.ts').press('Backspace')
  await expect(preview).toContainText('1 of 1 conflict resolved')
  await preview.getByRole('button', { name: 'Context to carry' }).click()
  await preview.getByLabel('Context from red').fill('Red prefers red.')
  await page.keyboard.press('Escape')
  await expect.poll(async () => JSON.stringify(await hostOf(desktop).review.drafts())).toContain('prefers')

  page = await crashAndRestart(desktop)
  preview = await openPreview(desktop, page)
  await expect(preview.getByLabel('Contents of code.ts')).toHaveValue(/const b = 'ours'/)
  await desktop.write('code.ts', code("'mine'", 'newer()'))
  await mergeButton(preview).click()
  await expect(preview).toContainText('0 of 1 conflict resolved')
  await inspectScreen(desktop, 'merge-lapsed-edit')
  await preview.getByRole('button', { name: 'Use my edit' }).click()
  await preview.getByRole('button', { name: 'Context to carry' }).click()
  await expect(preview.getByLabel('Context from red')).toHaveValue('Red prefers red.')
  await mergeButton(preview).click()

  await expect(toastOf(page, 'Merged red')).toBeVisible()
  expect((await readFile(join(desktop.directory, 'code.ts'))).toString('latin1')).toBe(
    code("'ours'").toString('latin1'),
  )
  const draftsOfCode = async () =>
    (await hostOf(desktop).review.drafts()).filter((draft) => draft.type === 'context' || draft.path === 'code.ts')
  await expect.poll(draftsOfCode).toMatchObject([{ type: 'conflict', applied: true }])
})

test('the resolving agent can be stopped, and its result does not cost an edit made meanwhile', async ({ desktop }) => {
  await askAboutCommands(desktop)
  const waits = `echo $$ > "${desktop.directory}/../pid"; until [ -f "${desktop.directory}/../go" ]; do sleep 0.1; done`
  const resolves = script(['shell', { command: `${waits}; ${writes('poem.txt', poem('agreed', '10'))}` }])
  await desktop.write('resolver.txt', `Wrote the poem.\n${resolves}\n`)
  const red = `${writes('poem.txt', poem('red', '10'))}; cat resolver.txt`
  const page = await openWithSubAgents(desktop, { red }, () => desktop.write('poem.txt', poem('mine', '10')))
  const preview = await openPreview(desktop, page)
  async function delegate(): Promise<number> {
    await preview.getByRole('button', { name: 'Resolve with an agent' }).click()
    await preview.getByRole('button', { name: 'Allow', exact: true }).click()
    await expect.poll(async () => (await desktop.exists('../pid')) && desktop.read('../pid')).toMatch(/\d\n/)
    return Number(await desktop.read('../pid'))
  }

  const pid = await delegate()
  await inspectScreen(desktop, 'merge-agent')
  await page.keyboard.press('Escape')
  await page.getByRole('dialog', { name: 'Stop the agent?' }).getByRole('button', { name: 'Cancel' }).click()
  await preview.getByRole('button', { name: 'Stop', exact: true }).click()
  await expect.poll(() => isRunning(pid)).toBe(false)
  await expect(preview).toContainText('0 of 1 conflict resolved')
  await expect.poll(async () => (await desktop.pleach('worktree', 'list')).length).toBe(1)

  await rm(join(desktop.directory, '../pid'))
  await delegate()
  await preview.getByRole('button', { name: 'Edit by hand' }).click()
  await page.keyboard.type('begun\n')
  await desktop.write('../go', '')
  await expect(preview).toContainText('Resolved by the agent')
  await preview.getByRole('button', { name: 'Use my edit' }).click()
  await page.getByRole('dialog', { name: 'Discard this resolution?' }).getByRole('button', { name: 'Discard' }).click()
  await expect(preview.getByLabel('Contents of poem.txt')).toHaveValue(/^begun\n<<<<<<< /)
  expect(await desktop.read('poem.txt')).toBe(poem('mine', '10'))
})
