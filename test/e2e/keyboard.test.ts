import type { Locator } from 'playwright'
import { script, textOf } from '../support/model.ts'
import { askAboutCommands, composerOf } from '../support/screens.ts'
import { expect, testInOwnWindow as test } from '../support/window.ts'
import { commitCard, graphOf } from './graph-gestures.ts'

/** Presses `key` until `target` has the focus, as someone without a mouse would. */
async function reach(target: Locator, key = 'Tab'): Promise<void> {
  await expect(target).toBeVisible()
  for (let presses = 0; presses < 80; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return
    await target.page().keyboard.press(key)
  }
  throw new Error(`The keyboard cannot reach ${target.toString()}.`)
}

async function activate(target: Locator, key?: string): Promise<void> {
  await reach(target, key)
  await target.page().keyboard.press('Enter')
}

test('the main job can be done by keyboard alone', async ({ desktop, model }) => {
  await askAboutCommands(desktop)
  await desktop.write('a.txt', 'one\n')
  await desktop.repo()
  delete desktop.env.PLEACH_MODEL
  const page = await desktop.open()
  const { keyboard } = page
  await desktop.answerFolderDialogs(desktop.directory)
  await activate(page.getByRole('button', { name: 'Open a folder' }))

  // With no model yet, sending opens the list of models and keeps the message.
  await expect(composerOf(page)).toBeFocused()
  await keyboard.insertText(
    script(['edit', { path: 'a.txt', old: 'one', new: 'two' }], ['shell', { command: 'touch b.txt' }]),
  )
  await keyboard.press('Enter')
  await expect(page.getByRole('combobox')).toBeFocused()
  await keyboard.type('compatible scripted')
  await expect(page.getByRole('option', { name: 'scripted', selected: true })).toBeVisible()
  await keyboard.press('Enter')
  await expect(composerOf(page)).toBeFocused()
  await keyboard.press('Enter')

  await activate(page.getByRole('button', { name: 'Allow', exact: true }), 'Shift+Tab')
  await expect(page.getByRole('button', { name: 'added b.txt' })).toBeVisible()
  await keyboard.press('ControlOrMeta+l')
  await activate(page.getByRole('log').getByRole('button', { name: 'modified a.txt' }), 'Shift+Tab')
  await expect(page.getByRole('dialog').getByText('two', { exact: true })).toBeVisible()
  await keyboard.press('Escape')
  await expect(page.getByRole('log').getByRole('button', { name: 'modified a.txt' })).toBeFocused()
  await activate(page.getByRole('log').getByRole('button', { name: 'Revert', exact: true }))
  await expect(page.getByText('Reverted', { exact: true }).first()).toBeVisible()
  expect([await desktop.read('a.txt'), await desktop.exists('b.txt')]).toEqual(['one\n', false])
  await keyboard.press('ControlOrMeta+Alt+z')
  await expect.poll(() => desktop.read('a.txt')).toBe('two\n')

  for (const label of ['red', 'blue']) {
    await keyboard.press('ControlOrMeta+Shift+A')
    await expect(page.getByRole('textbox', { name: 'Task' })).toBeFocused()
    await keyboard.type(`!echo ${label} > ${label}.txt`)
    await keyboard.press('Tab')
    await keyboard.type(`${label}\n`)
    await expect(page.getByRole('article', { name: `Sub-agent ${label}` })).toContainText('Done')
  }

  await keyboard.press('ControlOrMeta+k')
  await keyboard.type('show graph\n')
  await reach(graphOf(page).locator('button[tabindex="0"]'), 'Shift+Tab')
  await keyboard.press('Home')
  await keyboard.press('ArrowDown')
  await expect(commitCard(page, /^script/)).toBeFocused()
  await keyboard.press('Enter')
  await expect(page.getByRole('tabpanel', { name: 'Commit' })).toContainText('a.txt')

  await keyboard.press('ControlOrMeta+Shift+M')
  const confirm = page.getByRole('dialog').getByRole('button', { name: /^Merge/ })
  await expect(confirm).toBeEnabled()
  await activate(confirm)
  await expect(page.getByRole('dialog')).toBeHidden()
  expect(await desktop.read('red.txt')).toBe('red\n')

  await keyboard.press('ControlOrMeta+l')
  await expect(composerOf(page)).toBeFocused()
  await keyboard.type('What did red do?\n')
  await expect(page.getByRole('article', { name: 'What did red do?' })).toContainText('Done.')
  expect(model.requests.at(-1)!.messages.map(textOf).join()).toContain('red.txt')
})
