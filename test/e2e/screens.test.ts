import type { Page } from 'playwright'
import { askAboutCommands, composerOf, hostOf, inspectScreen, openProject, resize, send } from '../support/screens.ts'
import { prompts, setUpShop } from '../support/shop.ts'
import { expect, testInOwnWindow, test, type TestDesktop } from '../support/window.ts'

const chores = [
  'Upgrade the payment client',
  'Why is checkout slow on a cold cache?',
  'Translate the receipts into 日本語',
]
const longTitle = 'Move every price, tax and shipping calculation out of the page components and into one module'

async function addSessions(desktop: TestDesktop): Promise<void> {
  const api = hostOf(desktop)
  const { workspaceId, session } = await api.sessions.locate({ directory: desktop.directory })
  for (let count = 0; count < 29; count++) {
    const { id: sessionId } = await api.sessions.create({ workspaceId })
    const title = count % 4 === 3 ? longTitle : `${chores[count % 4]} (${count})`
    await api.sessions.update({ sessionId, title, pinned: count === 5, archived: count < 3 })
  }
  await api.worktrees.create({
    projectId: session.projectId,
    name: 'a-worktree-with-an-unreasonably-long-name',
    startCommand: 'echo installing && exit 3',
  })
}

async function inspectAndClose(desktop: TestDesktop, name: string, role: 'dialog' | 'menu' = 'dialog'): Promise<void> {
  await expect(desktop.page.getByRole(role)).toBeVisible()
  await inspectScreen(desktop, name)
  await desktop.page.keyboard.press('Escape')
  await expect(desktop.page.getByRole(role)).toBeHidden()
}

async function expectWithinWindow(page: Page, ...names: string[]): Promise<void> {
  for (const name of names) await expect(page.getByRole('button', { name, exact: true })).toBeInViewport({ ratio: 1 })
}

async function inspectDialogs(desktop: TestDesktop): Promise<void> {
  const { page } = desktop
  const api = hostOf(desktop)
  for (const prompt of ['!echo The tests failed && exit 1', prompts.tests, prompts.release]) {
    const { branch } = await api.sessions.locate({ directory: desktop.directory, fresh: true })
    await api.turns.send({ branchId: branch.id, prompt })
  }
  await expect.poll(async () => (await api.inbox.list()).length).toBe(3)

  const byKey = { inbox: 'i', palette: 'k', shortcuts: '/', spawn: 'Shift+A' }
  for (const [name, key] of Object.entries(byKey)) {
    await page.keyboard.press(`ControlOrMeta+${key}`)
    await inspectAndClose(desktop, name)
  }
  await page.keyboard.press('ControlOrMeta+Shift+F')
  await page.keyboard.type('cart')
  await expect(page.getByRole('option').first()).toBeVisible()
  await inspectAndClose(desktop, 'search')

  for (const [name, button] of Object.entries({ models: /^Model:/, context: /^Context \d+% full/ })) {
    await page.getByRole('button', { name: button }).click()
    await inspectAndClose(desktop, name)
  }
  await page.getByRole('button', { name: 'Add', exact: true }).click()
  await page.getByRole('menuitem', { name: 'Best of N' }).click()
  await inspectAndClose(desktop, 'best-of-start')
  await composerOf(page).fill('Look at @src')
  await expect(page.getByRole('listbox', { name: 'Files' })).toBeVisible()
  await inspectScreen(desktop, 'mentions')
  await composerOf(page).clear()

  const worktree = page.getByRole('button', { name: /^a-worktree-with/ })
  await worktree.click({ button: 'right' })
  await inspectAndClose(desktop, 'workspace-menu', 'menu')
  for (const [name, item] of Object.entries({ 'worktree-log': 'Show log', 'worktree-remove': 'Remove' })) {
    await worktree.click({ button: 'right' })
    await page.getByRole('menuitem', { name: item }).click()
    await inspectAndClose(desktop, name)
  }
  await page.getByRole('button', { name: 'project', exact: true }).click({ button: 'right' })
  await page.getByRole('menuitem', { name: 'New worktree' }).click()
  await inspectAndClose(desktop, 'worktree-new')
}

test('with nothing to show, each list says so, and the colours follow the system', async ({ desktop }) => {
  const page = await desktop.open()
  const dialog = page.getByRole('dialog')
  await expect(page.getByText('The folders that you open are listed here.')).toBeVisible()
  for (const [colorScheme, colour] of [
    ['dark', 'rgb(20, 21, 23)'],
    ['light', 'rgb(255, 255, 255)'],
  ] as const) {
    await page.emulateMedia({ colorScheme })
    await expect(page.locator('body')).toHaveCSS('background-color', colour)
  }

  const screens = [
    { keys: 'i', says: 'Nothing needs you' },
    { keys: 'k', typed: 'quince', says: 'Nothing matches' },
    { keys: 'Shift+F', says: 'Search every conversation' },
    { keys: 'Shift+F', typed: 'quince', says: 'No conversation holds “quince”' },
  ]
  for (const { keys, typed, says } of screens) {
    await page.keyboard.press(`ControlOrMeta+${keys}`)
    if (typed) await dialog.getByRole('combobox').fill(typed)
    await expect(dialog).toContainText(says)
    await page.keyboard.press('Escape')
  }
  await page.keyboard.press('ControlOrMeta+,')
  await page.getByRole('tab', { name: 'Project' }).click()
  await expect(dialog).toContainText('No project is open')
  await page.getByRole('tab', { name: 'General' }).click()
  await page.getByRole('button', { name: /^Model:/ }).click()
  await page.getByRole('combobox').fill('quince')
  await expect(page.getByText('No listed model matches')).toBeVisible()
  await inspectScreen(desktop, 'models-empty')
})

test('the first screen and every settings page are accessible in both themes at 900 by 600', async ({ desktop }) => {
  const page = await desktop.open()
  await resize(desktop, 900, 600)
  await expect(page.getByRole('heading', { name: 'Welcome to Pleach' })).toBeVisible()
  await inspectScreen(desktop, 'welcome')
  await page.getByRole('button', { name: 'Try the sample project' }).click()
  await expect(page.getByRole('region', { name: 'Steps to try' })).toBeVisible()
  await inspectScreen(desktop, 'sample')

  await page.getByRole('button', { name: 'Settings' }).click()
  for (const name of ['General', 'Providers', 'Models', 'Agents', 'Project', 'Limits', 'Storage']) {
    await page.getByRole('tab', { name }).click()
    await inspectScreen(desktop, `settings-${name.toLowerCase()}`)
  }
})

testInOwnWindow(
  'a busy session, its menus and its dialogs are accessible in both themes, and fit 900 by 600',
  async ({ desktop }) => {
    await askAboutCommands(desktop)
    await setUpShop(desktop)
    const page = await openProject(desktop)
    await resize(desktop, 1280, 860)
    await addSessions(desktop)
    await send(page, prompts.fix)
    await expect(page.getByRole('button', { name: 'Revert' })).toBeVisible()
    await expect(page.locator('.code-block span[style]').first()).toBeVisible()
    await inspectScreen(desktop, 'chat')

    const api = hostOf(desktop)
    const { sessionId, branchId } = (await api.sessions.search({ query: 'cent' }))[0]!
    for (const label of ['tests', 'docs'] as const) {
      const started = await api.turns.spawn({ branchId, label, prompt: prompts[label] })
      expect(await api.turns.wait(started)).toMatchObject({ status: 'done', error: null })
    }
    await api.operations.merge({ into: branchId, branches: ['tests'] })
    await expect(page.getByRole('button', { name: 'Context from tests' })).toBeVisible()
    await page.getByRole('radio', { name: 'Both' }).click()
    await inspectScreen(desktop, 'chat-and-graph')
    await page.getByRole('radio', { name: 'Chat' }).click()

    await send(page, '!mkdir dist && echo built > dist/app.js && echo 1.2.0 > VERSION && echo Built 1.2.0')
    await page.getByRole('article', { name: /mkdir/ }).getByRole('button', { name: 'Revert', exact: true }).click()
    await expect(page.getByText('Reverted', { exact: true })).toBeVisible()
    await send(page, prompts.release)
    await composerOf(page).fill('Then draft the release notes')
    await composerOf(page).press('Alt+Enter')
    await expect(page.getByRole('region', { name: 'Approval' })).toBeVisible()
    await inspectScreen(desktop, 'approval')

    await resize(desktop, 900, 600)
    await page.getByRole('button', { name: 'Details' }).click()
    await expectWithinWindow(page, 'Allow', 'Stop', 'Details', 'Settings')
    await inspectScreen(desktop, 'smallest')
    await page.getByRole('button', { name: 'Allow', exact: true }).click()
    await expect.poll(async () => (await api.sessions.get({ sessionId })).session.activity).toBe('idle')
    await page.getByRole('button', { name: 'Terminal', exact: true }).click()
    await page.getByRole('radio', { name: 'Both' }).click()
    await expectWithinWindow(page, 'Send', 'Terminal')
    await inspectScreen(desktop, 'smallest-all-panes')

    for (const command of ['show-chat', 'toggle-details', 'toggle-terminal']) await desktop.clickMenu(command)
    await api.inbox.dismiss({ ids: (await api.inbox.list()).map(({ id }) => id) })
    await inspectDialogs(desktop)
  },
)
