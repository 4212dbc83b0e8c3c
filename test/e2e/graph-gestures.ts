import type { Locator, Page } from 'playwright'
import { expect, type TestDesktop } from '../support/window.ts'

export function graphOf(page: Page): Locator {
  return page.getByLabel('Graph of context commits')
}

export function branchTip(page: Page, label: string): Locator {
  return graphOf(page).getByRole('button', { name: `Branch ${label},` })
}

export function commitCard(page: Page, title: string | RegExp): Locator {
  return graphOf(page).getByRole('button', { name: title })
}

export function toastOf(page: Page, text: string | RegExp): Locator {
  return page.locator('[data-sonner-toast][data-removed="false"]').filter({ hasText: text })
}

export async function showView(page: Page, view: 'Chat' | 'Graph' | 'Both'): Promise<void> {
  await page.getByRole('radio', { name: view, exact: true }).click()
}

/** Presses on one branch and moves the real mouse over another. Answers with the forecast; the button stays down. */
export async function holdOver(page: Page, source: string, target: string): Promise<Locator> {
  await branchTip(page, source).hover()
  await page.mouse.down()
  const box = (await branchTip(page, target).boundingBox())!
  await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2, { steps: 8 })
  return page.locator('.drag-ghost')
}

/** Drags one branch onto another, checks the forecast, and answers with the preview that opens. */
export async function dragToMerge(page: Page, source: string, target: string, forecast: string): Promise<Locator> {
  await expect(await holdOver(page, source, target)).toContainText(forecast)
  await page.mouse.up()
  return page.getByRole('dialog', { name: /^Merge / })
}

export async function chooseFromMenu(card: Locator, item: string): Promise<void> {
  await card.click({ button: 'right' })
  await card.page().getByRole('menuitem', { name: item }).click()
}

export async function setCheckCommand(page: Page, command: string): Promise<void> {
  await page.keyboard.press('ControlOrMeta+,')
  const settings = page.getByRole('dialog', { name: 'Settings' })
  await settings.getByRole('tab', { name: 'Project' }).click()
  await settings.getByLabel('Check command').fill(command)
  await page.keyboard.press('Enter')
  await settings.getByRole('button', { name: 'Close' }).click()
}

export async function spawn(page: Page, label: string, task: string): Promise<void> {
  await page.getByRole('button', { name: 'Add', exact: true }).click()
  await page.getByRole('menuitem', { name: 'Spawn a sub-agent' }).click()
  const form = page.getByRole('dialog', { name: 'Spawn a sub-agent' })
  await form.getByLabel('Task').fill(task)
  await form.getByLabel('Label').fill(label)
  await form.getByRole('button', { name: 'Spawn' }).click()
  await expect(form).toBeHidden()
}

/** Kills the page's process, which can then save nothing, and starts the app again. */
export async function crashAndRestart(desktop: TestDesktop): Promise<Page> {
  await desktop.app.evaluate(({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0]!
    process.kill(webContents.getOSProcessId(), 'SIGKILL')
    return new Promise<void>((resolve) => webContents.once('did-finish-load', () => resolve()))
  })
  await desktop.quit()
  return desktop.open(desktop.directory)
}
