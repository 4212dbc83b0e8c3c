import { hostOf, inspectScreen, openProject, resize } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'
import {
  branchTip,
  chooseFromMenu,
  commitCard,
  dragToMerge,
  holdOver,
  setCheckCommand,
  showView,
} from './graph-gestures.ts'
import { switchTo } from './scene.ts'
import { openShop } from './shop.ts'

test('the graph, the previews, review, History, the terminal and Ship pass axe in both themes', async ({
  desktop,
  model,
}) => {
  const page = await openShop(desktop, model)
  await resize(desktop, 1560, 900)
  await setCheckCommand(page, 'grep -n Math.round src/cart.ts')
  await showView(page, 'Both')
  await expect(page.getByRole('note', { name: /Conflicts with main/ })).toBeVisible()
  await expect(await holdOver(page, 'shipping', 'main')).toContainText('Clean')
  await inspectScreen(desktop, 'graph-drag')
  await page.keyboard.press('Escape')
  await page.mouse.up()

  await showView(page, 'Graph')
  await branchTip(page, 'rounding').click({ modifiers: ['Shift'] })
  await branchTip(page, 'shipping').click({ modifiers: ['Shift'] })
  await commitCard(page, 'Merged coupons').click()
  await inspectScreen(desktop, 'graph-selection')
  await page.getByRole('radio', { name: 'Model input' }).click()
  await page.locator('summary', { hasText: 'User' }).last().click()
  await inspectScreen(desktop, 'graph-model-input')

  await resize(desktop, 1200, 760)
  const preview = await dragToMerge(page, 'rounding', 'main', '1 conflict')
  await expect(preview.getByLabel('Hunk 1 of 1')).toBeVisible()
  await inspectScreen(desktop, 'merge-conflict')
  await preview.getByRole('radio', { name: 'Take right' }).click()
  await preview.getByRole('button', { name: 'Run check' }).click()
  await expect(preview.getByRole('button', { name: 'Check Passed' })).toBeVisible()
  await inspectScreen(desktop, 'merge-check')
  await resize(desktop, 900, 600)
  await preview.getByRole('button', { name: 'Context to carry' }).click()
  await inspectScreen(desktop, 'merge-context')
  await preview.getByRole('button', { name: 'Cancel' }).click()

  await resize(desktop, 1200, 760)
  await page.getByRole('button', { name: 'Details', exact: true }).click()
  await page.keyboard.press('ControlOrMeta+f')
  await page.keyboard.type('Count quantities')
  await page.keyboard.press('Escape')
  const dialog = page.getByRole('dialog')
  await chooseFromMenu(commitCard(page, 'Count quantities'), 'Show diff')
  await dialog
    .locator('[data-column-number="10"]')
    .last()
    .click({ position: { x: 6, y: 10 } })
  await dialog.getByRole('textbox', { name: 'Comment' }).fill('What if the quantity is negative?')
  await inspectScreen(desktop, 'review')
  await page.keyboard.press('Escape')
  await expect(dialog.getByRole('textbox')).toBeHidden()
  await dialog.getByRole('button', { name: 'Close' }).click()

  await chooseFromMenu(commitCard(page, 'Count quantities'), 'Rewind to here')
  await expect(dialog.locator('[data-line]').first()).toBeVisible()
  await inspectScreen(desktop, 'rewind')
  await page.keyboard.press('Escape')

  await page.getByRole('button', { name: 'Details', exact: true }).click()
  await page.getByRole('tab', { name: 'Changes' }).click()
  await page.getByRole('button', { name: 'Terminal', exact: true }).click()
  await expect(page.getByRole('textbox', { name: 'Terminal input' })).toBeFocused()
  await page.keyboard.type('git status -sb\n')
  await expect(page.locator('.xterm-rows')).toContainText('coupons.ts')
  await inspectScreen(desktop, 'changes-and-terminal')
  await page.getByRole('tab', { name: 'History' }).click()
  await resize(desktop, 900, 600)
  await inspectScreen(desktop, 'history')

  await resize(desktop, 1200, 760)
  await switchTo(page, /^shipping/)
  await page.getByRole('button', { name: 'Ship', exact: true }).click()
  await expect(dialog.getByLabel('Commit message')).toBeVisible()
  await inspectScreen(desktop, 'ship')
})

test('Best of N compares diffs, checks and tokens side by side, and merges the chosen attempt', async ({
  desktop,
  model,
}) => {
  await desktop.write('answer.txt', 'unknown\n')
  await desktop.repo()
  const page = await openProject(desktop)
  await setCheckCommand(page, 'grep first answer.txt')
  const api = hostOf(desktop)
  const branchId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  // Only one attempt can make the folder, so the two differ.
  const command = `mkdir "${desktop.beside}/taken" && echo first > answer.txt || echo second > answer.txt`
  model.answer('Find the answer', ['shell', { command }], 'I wrote it to `answer.txt`.')
  const attempts = await api.turns.bestOf({ branchId, prompt: 'Find the answer', approve: 'all', attempts: [{}, {}] })
  await Promise.all(attempts.map((attempt) => api.turns.wait(attempt)))

  await page.getByRole('button', { name: 'Compare attempts' }).click()
  const comparison = page.getByRole('dialog', { name: 'Best of 2' })
  const winner = comparison.getByRole('region').filter({ hasText: 'Passed' })
  await expect(winner.locator('[data-line][data-line-type="change-addition"]')).toHaveText('first')
  await expect(winner).toContainText(/[\d.K]+ tokens/)
  await expect(comparison.getByRole('region').filter({ hasText: 'Failed' })).toContainText('second')
  await inspectScreen(desktop, 'best-of')

  await winner.getByRole('button', { name: 'Merge attempt' }).click()
  await page
    .getByRole('dialog', { name: /^Merge / })
    .getByRole('button', { name: 'Merge', exact: true })
    .click()
  await expect(page.getByRole('dialog')).toHaveCount(0)
  expect(await desktop.read('answer.txt')).toBe('first\n')
})
