import { join } from 'node:path'
import { textOf } from '../support/model.ts'
import { askAboutCommands, send } from '../support/screens.ts'
import { expect, testInOwnWindow as test } from '../support/window.ts'
import { branchTip, commitCard, dragToMerge, showView, spawn, toastOf } from './graph-gestures.ts'

test('the main job: change, revert, spawn, drag to merge, and find it all after a restart', async ({
  desktop,
  model,
}) => {
  await askAboutCommands(desktop)
  await desktop.write('greet.js', "export const greeting = 'hello'\n")
  await desktop.repo()
  const head = await desktop.git('rev-parse', 'HEAD')
  delete desktop.env.PLEACH_MODEL

  // 1. Open a folder and pick a model.
  let page = await desktop.open()
  await desktop.answerFolderDialogs(desktop.directory)
  await page.getByRole('button', { name: 'Open a folder' }).first().click()
  await page.getByRole('button', { name: 'Model: Choose a model' }).click()
  await page
    .getByRole('group', { name: /compatible/i })
    .getByRole('option', { name: 'scripted' })
    .click()
  await expect(page.getByRole('button', { name: 'Model: scripted' })).toBeVisible()

  // 2. Ask for a change. The shell command waits for approval.
  model.answer(
    'Greet warmly',
    ['read', { path: 'greet.js' }],
    ['edit', { path: 'greet.js', old: 'hello', new: 'welcome' }],
    ['shell', { command: 'echo changed > CHANGES' }],
    'The greeting is **warmer** now.',
  )
  await send(page, 'Greet warmly')
  const allow = page.getByRole('button', { name: 'Allow', exact: true })
  await expect(allow).toBeVisible()
  expect(await desktop.exists('CHANGES')).toBe(false)
  await allow.click()
  const turn = page.getByRole('article', { name: 'Greet warmly', exact: true })
  await expect(turn.locator('strong', { hasText: 'warmer' })).toBeVisible()

  // 3. Chips name what the tool and the shell changed, and open its diff.
  const chips = turn.getByRole('group', { name: 'Changed files' }).getByRole('button')
  await expect(chips).toHaveText([/greet\.js/, /CHANGES/])
  await chips.first().click()
  await expect(page.getByRole('dialog').locator('[data-line][data-line-type="change-addition"]')).toContainText(
    'welcome',
  )
  await page.keyboard.press('Escape')

  // 4. Revert, then take the toast's Undo.
  await turn.getByRole('button', { name: 'Revert' }).click()
  const reverted = toastOf(page, 'Reverted "Greet warmly": 2 files changed')
  await reverted.hover()
  expect(await desktop.git('status', '--porcelain')).toBe('')
  await reverted.getByRole('button', { name: 'Undo' }).click()
  await expect(turn.getByRole('button', { name: 'Revert' })).toBeVisible()
  expect(await desktop.read('greet.js')).toContain('welcome')

  // 5. Two sub-agents. Each waits for the other's mark, so they can only finish by running at once.
  const meet = (mine: string, other: string): string =>
    `pwd > "${join(desktop.root, mine)}"; until [ -f "${join(desktop.root, other)}" ]; do sleep 0.1; done`
  model.answer(
    'Paint it red',
    ['write', { path: 'red.txt', content: 'red\n' }],
    ['shell', { command: meet('red', 'blue') }],
    'I chose crimson.',
  )
  await spawn(page, 'red', 'Paint it red')
  await allow.click()
  await spawn(page, 'blue', `!echo blue > blue.txt; ${meet('blue', 'red')}`)

  // 6. The graph, and a node's messages and files.
  await showView(page, 'Graph')
  await expect(branchTip(page, 'red')).toContainText('Done')
  await expect(branchTip(page, 'blue')).toContainText('Done')
  const folders = [desktop.directory, (await desktop.read('../red')).trim(), (await desktop.read('../blue')).trim()]
  const worktrees = (await desktop.git('worktree', 'list', '--porcelain')).match(/(?<=^worktree ).*/gm)
  expect(worktrees?.toSorted()).toEqual(folders.toSorted())
  await commitCard(page, 'Paint it red').click()
  const details = page.getByRole('region', { name: 'Details' })
  await expect(details).toContainText('I chose crimson.')
  await expect(details.getByRole('button', { name: 'added red.txt' })).toBeVisible()

  // 7. Drag a branch onto its parent.
  const preview = await dragToMerge(page, 'red', 'main', 'Clean · 1 file')
  await expect(preview.getByRole('button', { name: 'added red.txt' })).toBeVisible()
  expect(await desktop.exists('red.txt')).toBe(false)
  await preview.getByRole('button', { name: 'Merge', exact: true }).click()
  await commitCard(page, 'Merged red into main').click()
  await expect(details.locator('dt:text-is("Parents") + dd').getByRole('button')).toHaveCount(2)
  await expect(details.getByRole('button', { name: 'added red.txt' })).toBeVisible()
  await expect(details).toContainText('Done.')
  expect([await desktop.read('red.txt'), await desktop.exists('blue.txt')]).toEqual(['red\n', false])

  await showView(page, 'Chat')
  model.answer('What did red do?', 'It painted.')
  await send(page, 'What did red do?')
  await expect(page.getByText('It painted.')).toBeVisible()
  expect(model.requests.at(-1)?.messages.map(textOf).join('\n')).toMatch(/I chose crimson[^]*red\.txt/)

  // 8. Quit and reopen.
  await desktop.quit()
  page = await desktop.open()
  await expect(page.getByText('It painted.')).toBeVisible()
  await showView(page, 'Graph')
  await expect(branchTip(page, 'red')).toContainText('Merged')
  await (
    await dragToMerge(page, 'blue', 'main', 'Clean · 1 file')
  )
    .getByRole('button', { name: 'Merge', exact: true })
    .click()
  await expect(toastOf(page, 'Merged blue into main')).toBeVisible()
  expect(await desktop.read('blue.txt')).toBe('blue\n')
  expect(await desktop.git('rev-parse', 'HEAD')).toBe(head)
  expect(model.rejected).toEqual([])
})
