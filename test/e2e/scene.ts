import type { Locator, Page } from 'playwright'
import type { Api } from '../../shared/contract/index.ts'
import type { TurnResult } from '../../shared/sessions.ts'
import { hostOf, openProject } from '../support/screens.ts'
import type { TestDesktop } from '../support/window.ts'

/** An open session, and quick ways to fill it through the window's host. */
export interface Scene {
  readonly page: Page
  readonly api: Api
  readonly mainId: string
  readonly run: (prompt: string, branchId?: string) => Promise<TurnResult>
  readonly spawn: (label: string, prompt: string, parentId?: string) => Promise<TurnResult & { branchId: string }>
}

export async function openScene(desktop: TestDesktop): Promise<Scene> {
  const page = await openProject(desktop)
  const api = hostOf(desktop)
  const mainId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  return {
    page,
    api,
    mainId,
    run: async (prompt, branchId = mainId) => api.turns.wait(await api.turns.send({ branchId, prompt })),
    async spawn(label, prompt, branchId = mainId) {
      const { id } = await api.turns.spawn({ branchId, label, prompt })
      return { ...(await api.turns.wait({ id })), branchId: (await api.commits.get({ id })).branchId }
    },
  }
}

export function turnOf(page: Page, title: string): Locator {
  return page.getByRole('article', { name: title, exact: true })
}

export async function chooseAction(turn: Locator, item: string): Promise<void> {
  await turn.getByRole('button', { name: 'More actions' }).click()
  await turn.page().getByRole('menuitem', { name: item }).click()
}

export async function switchTo(page: Page, label: RegExp): Promise<void> {
  const switcher = page.getByRole('button', { name: /^Branch:/ })
  await switcher.click()
  await page.getByRole('menuitem', { name: label }).click()
  // A menu's item acts only once the menu has closed.
  await switcher.filter({ hasText: label }).waitFor()
}

export async function confirmRewind(page: Page): Promise<void> {
  const preview = page.getByRole('dialog', { name: 'Rewind' })
  await preview.getByRole('button', { name: 'Rewind', exact: true }).click()
  await preview.waitFor({ state: 'hidden' })
}

export async function openHistory(page: Page): Promise<Locator> {
  await page.getByRole('button', { name: 'Details', exact: true }).click()
  await page.getByRole('tab', { name: 'History' }).click()
  return page.getByRole('list', { name: 'Operations' })
}
