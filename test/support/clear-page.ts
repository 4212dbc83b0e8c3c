import { isDeepStrictEqual } from 'node:util'
import type { Page } from 'playwright'

const firstLayout = { view: 'chat', sidebar: true, details: false, terminal: false, preview: false, tab: 'changes' }

/** What these hold is named by its project or session, so it means nothing to the next. */
const harmlessKeys = new Set(['layout', 'place', 'folds', 'tour'])

async function layoutOf(page: Page): Promise<typeof firstLayout> {
  const saved = await page.evaluate(() => localStorage.getItem('layout'))
  return saved ? JSON.parse(saved).state : firstLayout
}

async function hasOverlay(page: Page): Promise<boolean> {
  return (await page.locator('[role=dialog], [role=menu]').count()) > 0
}

/** Closes what a test left open, as its user would. It needs the test's session, so it comes before `clearPage`. */
export async function closePanes(desktop: { page: Page; clickMenu(id: string): Promise<void> }): Promise<void> {
  const { page } = desktop
  if (await hasOverlay(page)) await page.keyboard.press('Escape')
  const { view, details, terminal } = await layoutOf(page)
  if (view !== 'chat') await desktop.clickMenu('show-chat')
  for (const tab of await page.getByRole('tab', { name: 'Changes', selected: false }).all()) {
    await tab.dispatchEvent('mousedown', { button: 0 })
  }
  if (details) await desktop.clickMenu('toggle-details')
  if (terminal) await desktop.clickMenu('toggle-terminal')
}

/** Reloads only if something is still left, because a test takes twice as long on a page whose code is cold. */
export async function clearPage(page: Page): Promise<void> {
  const keys = await page.evaluate(() => Object.keys(localStorage))
  const isAsNew = keys.every((key) => harmlessKeys.has(key)) && isDeepStrictEqual(await layoutOf(page), firstLayout)
  if (isAsNew && !(await hasOverlay(page))) {
    await page.getByRole('heading', { name: 'Welcome to Pleach' }).waitFor()
    await page.waitForFunction(() => {
      document.querySelector<HTMLElement>('[data-sonner-toast][data-removed=false] [data-close-button]')?.click()
      return !document.querySelector('[data-sonner-toast]')
    })
  } else {
    await page.evaluate(() => localStorage.clear())
    await page.reload()
  }
}
