import type { Locator } from 'playwright'
import { openDb } from '../../electron/db/database.ts'
import { openHome } from '../../electron/system/home.ts'
import { newId } from '../../electron/system/ids.ts'
import { inspectScreen, openProject, resize, send } from '../support/screens.ts'
import { expect, testInOwnWindow, test, type TestDesktop } from '../support/window.ts'
import { branchTip, chooseFromMenu, commitCard, graphOf, showView, toastOf } from './graph-gestures.ts'
import { chooseAction, openScene, turnOf } from './scene.ts'

/** A zoomed card's ratio is rounded. */
const wholly = { ratio: 0.99 }

/** One real turn, then copies of its row: running them all would take many minutes. */
async function fillSession(desktop: TestDesktop, turns: number): Promise<void> {
  const { id } = await desktop.pleach('exec', '--', 'true')
  await desktop.quit()
  await desktop.pleach('stop')
  const db = openDb(openHome(desktop.env).database)!
  let head = db.commits.get(id)
  db.transaction(() => {
    for (let turn = 2; turn <= turns; turn++) {
      head = { ...head, id: newId(), parentIds: [head.id], title: `Step ${turn}` }
      db.commits.put(head)
    }
    db.branches.update(head.branchId, { headId: head.id })
  })
  db.close()
}

test('a graph of 2,000 commits mounts only those in view, and pans by drag, wheel, minimap and keyboard', async ({
  desktop,
}) => {
  await fillSession(desktop, 2000)
  const page = await openProject(desktop)
  await showView(page, 'Graph')
  const cards = graphOf(page).getByRole('button')
  await expect(commitCard(page, 'Step 2000,')).toBeInViewport()
  expect(await cards.count()).toBeLessThan(40)

  await commitCard(page, 'Step 2000,').hover()
  await page.mouse.down()
  const pane = (await graphOf(page).boundingBox())!
  await page.mouse.move(pane.x + pane.width / 2, pane.y - 10, { steps: 3 })
  await expect(commitCard(page, 'Step 2000,')).not.toBeInViewport()
  await page.mouse.up()
  await page.getByRole('button', { name: 'Show the latest commits' }).click()
  await expect(branchTip(page, 'main')).toBeInViewport()
  await branchTip(page, 'main').hover()

  await page.mouse.wheel(0, -86 * 100)
  await expect(commitCard(page, 'Step 1900,')).toBeVisible()
  await page.locator('.minimap').click()
  await expect(commitCard(page, /^Step (99|100)\d,/).first()).toBeVisible()
  for (let step = 0; step < 8; step++) await page.getByRole('button', { name: 'Zoom out' }).click()
  await expect.poll(() => cards.count()).toBeGreaterThan(30)
  expect(await cards.count()).toBeLessThan(100)

  await commitCard(page, 'Step 2000,').focus()
  await page.keyboard.press('Home')
  await page.keyboard.press('ArrowDown')
  await expect(commitCard(page, /^!?\s*true,/)).toBeFocused()
  await expect(commitCard(page, /^!?\s*true,/)).toBeInViewport()
  await page.getByRole('button', { name: 'Show the latest commits' }).click()
  await expect(commitCard(page, 'Step 2000,')).toBeInViewport()

  await page.keyboard.press('ControlOrMeta+f')
  await page.keyboard.type('step 777')
  const find = page.getByRole('search')
  await expect(find.getByRole('status')).toHaveText('1 of 2')
  await expect(commitCard(page, 'Step 1777,')).toBeInViewport(wholly)
  await page.keyboard.press('Enter')
  await expect(find.getByRole('status')).toHaveText('2 of 2')
  await expect(commitCard(page, 'Step 777,')).toBeInViewport(wholly)
  await page.keyboard.type('7')
  await expect(find.getByRole('status')).toHaveText('0 matches')
  await page.keyboard.press('Escape')
  await expect(find).toBeHidden()
  await expect(commitCard(page, 'Step 777,')).toBeFocused()
})

test('the graph shows whole titles, and follows Inspect, Search and the palette', async ({ desktop }) => {
  await desktop.repo()
  const { page, run, spawn } = await openScene(desktop)
  const titles = [
    '!echo Count the quantities in the cart',
    '!echo Round each total to whole cents, once, after the discount and the tax',
  ]
  for (const title of titles) await run(title)
  await spawn('early', '!true')
  for (let turn = 1; turn <= 9; turn++) await run(`!echo turn ${turn}`)
  const [short, long] = titles.map((title) => commitCard(page, title)) as [Locator, Locator]
  const isCut = (card: Locator) =>
    card
      .locator('.graph-title')
      .evaluate((title) => title.scrollHeight > title.clientHeight || title.scrollWidth > title.clientWidth)
  async function goToEnd(): Promise<void> {
    await page.getByRole('button', { name: 'Show the latest commits' }).click()
    await expect(branchTip(page, 'main')).toBeInViewport(wholly)
    await expect(short).not.toBeInViewport()
  }
  await showView(page, 'Both')
  await goToEnd()

  await page.keyboard.press('ControlOrMeta+Shift+F')
  await page.keyboard.insertText('quantities')
  await page.getByRole('option').last().click()
  await expect(short).toBeInViewport(wholly)
  await expect(short).toHaveAttribute('aria-current', 'true')
  expect(await isCut(short)).toBe(false)
  await page.keyboard.press('ControlOrMeta+f')
  await page.keyboard.type('round')
  await expect.poll(() => isCut(long)).toBe(false)
  await inspectScreen(desktop, 'graph-find')
  await page.keyboard.press('Escape')

  await goToEnd()
  await chooseAction(turnOf(page, titles[1]!), 'Inspect')
  await expect(long).toHaveAttribute('aria-current', 'true')
  await expect(long).toBeInViewport(wholly)

  await showView(page, 'Graph')
  await goToEnd()
  await page.keyboard.press('ControlOrMeta+k')
  await page.getByRole('option', { name: 'early' }).click()
  await expect(branchTip(page, 'early')).toHaveAttribute('aria-current', 'true')
  await expect(branchTip(page, 'early')).toBeInViewport(wholly)
})

test('M, capital or not, merges a sub-agent into the branch that took its merged parent’s work', async ({
  desktop,
}) => {
  await desktop.repo()
  const { page, api, mainId, spawn } = await openScene(desktop)
  const outer = await spawn('outer', '!touch outer.txt')
  await spawn('inner', '!touch inner.txt', outer.branchId)
  await showView(page, 'Graph')
  await branchTip(page, 'inner').press('m')
  await page.getByRole('dialog', { name: 'Merge inner into outer' }).getByRole('button', { name: 'Cancel' }).click()

  await api.operations.merge({ into: mainId, branches: ['outer'] })
  await expect(branchTip(page, 'outer')).toContainText('Merged')
  await branchTip(page, 'inner').press('Shift+M')
  await page
    .getByRole('dialog', { name: 'Merge inner into main' })
    .getByRole('button', { name: 'Merge', exact: true })
    .click()
  await expect(toastOf(page, 'Merged inner into main')).toBeVisible()
  expect(await desktop.exists('inner.txt')).toBe(true)

  await chooseFromMenu(commitCard(page, '!touch outer.txt'), 'Revert on main')
  await expect(commitCard(page, /^!touch outer.txt/)).toContainText('Reverted on main')
  expect(await desktop.exists('outer.txt')).toBe(false)
})

test("a fork gets its own lane and that moment's files, and its turn shows live", async ({ desktop }) => {
  const { page, run } = await openScene(desktop)
  for (const name of ['early', 'late']) await run(`!touch ${name}.txt`)
  await showView(page, 'Both')
  await commitCard(page, 'touch early.txt').press('Shift+F10')
  await page.getByRole('menuitem', { name: 'Fork from here' }).press('Enter')
  await expect(commitCard(page, /^Branch (?!main)/)).toHaveAttribute('aria-current', 'true')

  await send(
    page,
    `!ls > "${desktop.directory}/../seen"; until [ -f "${desktop.directory}/../go" ]; do sleep 0.1; done`,
  )
  const turn = commitCard(page, 'ls >')
  await expect(turn).toContainText('Running')
  await desktop.write('../go', '')
  await expect(turn).toContainText('Command')
  expect(await desktop.read('../seen')).toBe('early.txt\n')
  const [forked, late] = await Promise.all([turn.boundingBox(), commitCard(page, 'touch late.txt').boundingBox()])
  expect(forked!.x).toBeGreaterThan(late!.x + late!.width)
})

test('a graph of 8 lanes is crossed by keyboard, merges as one, and a discarded branch gives up its lane', async ({
  desktop,
}) => {
  await desktop.repo()
  const { page, api, mainId: branchId } = await openScene(desktop)
  const spawn = (label: string) => api.turns.spawn({ branchId, label, prompt: `!touch ${label}.txt` })
  const labels = Array.from({ length: 7 }, (_, index) => `${index + 10}-migrate-the-checkout-to-the-new-api`)
  const turns = []
  for (const label of labels) turns.push(await spawn(label))
  await Promise.all(turns.map((turn) => api.turns.wait(turn)))
  await showView(page, 'Graph')
  await expect(page.locator('.minimap')).toBeVisible()
  await inspectScreen(desktop, 'graph-wide')

  await branchTip(page, 'main').focus()
  for (const _ of labels) await page.keyboard.press('ArrowRight')
  await page.keyboard.press('End')
  await expect(branchTip(page, labels.at(-1)!)).toBeFocused()
  await expect(branchTip(page, labels.at(-1)!)).toBeInViewport(wholly)

  // In a low window, the last lane's cards come to lie at the minimap's height.
  await resize(desktop, 900, 600)
  await page.getByRole('button', { name: 'Show the latest commits' }).click()
  await branchTip(page, 'main').hover()
  await page.mouse.wheel(0, -300)
  await branchTip(page, 'main').focus()
  const covered = () =>
    page.evaluate(() => {
      const card = document.activeElement!.getBoundingClientRect()
      const map = document.querySelector('.minimap')!.getBoundingClientRect()
      return card.right > map.left && card.bottom > map.top && card.top < map.bottom
    })
  for (const _ of labels) {
    await page.keyboard.press('ArrowRight')
    await page.keyboard.press('End')
    await expect.poll(covered).toBe(false)
  }
  await expect(page.locator('.minimap')).toBeVisible()
  const [card, map] = await Promise.all([
    branchTip(page, labels.at(-1)!).boundingBox(),
    page.locator('.minimap').boundingBox(),
  ])
  expect(card!.y + card!.height > map!.y && card!.y < map!.y + map!.height).toBe(true)
  await page.mouse.wheel(-100, 0)
  await expect(page.locator('.minimap')).toBeHidden()

  await page.getByRole('button', { name: 'Show the latest commits' }).click()
  await chooseFromMenu(branchTip(page, labels[0]!), 'Discard')
  await expect(branchTip(page, labels[0]!)).toContainText('Discarded')
  for (const prompt of ['!true', '!true']) await api.turns.wait(await api.turns.send({ branchId, prompt }))
  await api.turns.wait(await spawn('later'))
  const leftOf = async (label: string) => (await branchTip(page, label).boundingBox())!.x
  await expect.poll(async () => (await leftOf('later')) - (await leftOf(labels[0]!))).toBe(0)

  await expect(branchTip(page, 'later')).toContainText('Done')
  await desktop.clickMenu('merge')
  const preview = page.getByRole('dialog', { name: 'Merge 7 branches into main' })
  await expect(preview).toContainText('7 files to change')
  await inspectScreen(desktop, 'merge-many')
  await preview.getByRole('button', { name: 'Merge', exact: true }).click()
  await expect(preview).toBeHidden()
  expect((await api.branches.transcript({ branchId })).commits.at(-1)?.parentIds).toHaveLength(8)
})

testInOwnWindow('a damaged record fails the panes that read it, and leaves the window working', async ({ desktop }) => {
  const { id } = await desktop.pleach('exec', '--', 'true')
  await desktop.pleach('stop')
  const db = openDb(openHome(desktop.env).database)!
  db.run("UPDATE commits SET data = json_remove(data, '$.files', '$.prompt') WHERE id = ?", id)
  db.run("UPDATE operations SET data = json_remove(data, '$.title')")
  db.close()
  const page = await desktop.open(desktop.directory)
  await showView(page, 'Graph')
  await expect(page.locator('.graph-pane').getByRole('alert')).toContainText('Try again')
  await page.getByRole('button', { name: 'Details', exact: true }).click()
  await page.getByRole('tab', { name: 'History' }).click()
  await expect(page.getByRole('tabpanel', { name: 'History' }).getByRole('alert')).toContainText('Try again')
})
