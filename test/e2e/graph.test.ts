import { branches } from '../../electron/db/branches.ts'
import { commits } from '../../electron/db/commits.ts'
import { Db } from '../../electron/db/database.ts'
import { openHome } from '../../electron/system/home.ts'
import { newId } from '../../electron/system/ids.ts'
import { hostOf, inspectScreen, openProject, resize, send } from '../support/screens.ts'
import { expect, test, type TestDesktop } from '../support/window.ts'
import { branchTip, chooseFromMenu, commitCard, graphOf, showView } from './graph-gestures.ts'

/** One real turn, then copies of its row: running them all would take many minutes. */
async function fillSession(desktop: TestDesktop, turns: number): Promise<void> {
  const { id } = await desktop.pleach('exec', '--', 'true')
  await desktop.pleach('stop')
  const db = Db.open(openHome(desktop.env).database)!
  let head = commits.get(db, id)
  db.transaction(() => {
    for (let turn = 2; turn <= turns; turn++) {
      head = { ...head, id: newId(), parentIds: [head.id], title: `Step ${turn}` }
      commits.put(db, head)
    }
    branches.update(db, head.branchId, { headId: head.id })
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

  await page.mouse.wheel(0, -76 * 100)
  await expect(commitCard(page, 'Step 1900,')).toBeVisible()
  await page.locator('.minimap').click()
  await expect(commitCard(page, /^Step (99|100)\d,/).first()).toBeVisible()
  for (let step = 0; step < 8; step++) await page.getByRole('button', { name: 'Zoom out' }).click()
  await expect.poll(() => cards.count()).toBeGreaterThan(35)
  expect(await cards.count()).toBeLessThan(100)

  await commitCard(page, 'Step 2000,').focus()
  await page.keyboard.press('Home')
  await page.keyboard.press('ArrowDown')
  await expect(commitCard(page, /^!?\s*true,/)).toBeFocused()
  await expect(commitCard(page, /^!?\s*true,/)).toBeInViewport()
  await page.getByRole('button', { name: 'Show the latest commits' }).click()
  await expect(commitCard(page, 'Step 2000,')).toBeInViewport()
})

test("a fork gets its own lane and that moment's files, and its turn shows live", async ({ desktop }) => {
  await desktop.pleach('exec', '--', 'touch', 'early.txt')
  await desktop.pleach('exec', '--', 'touch', 'late.txt')
  const page = await openProject(desktop)
  await showView(page, 'Both')
  await commitCard(page, 'touch early.txt').press('Shift+F10')
  await page.getByRole('menuitem', { name: 'Fork from here' }).press('Enter')
  await expect(commitCard(page, /^Branch (?!main)/)).toHaveAttribute('aria-current', 'true')

  await send(page, `!ls > "${desktop.root}/seen"; until [ -f "${desktop.root}/go" ]; do sleep 0.1; done`)
  const turn = commitCard(page, 'ls >')
  await expect(turn).toContainText('Running')
  await desktop.write('../go', '')
  await expect(turn).toContainText('Command')
  expect(await desktop.read('../seen')).toBe('early.txt\n')
  const [forked, late] = await Promise.all([turn.boundingBox(), commitCard(page, 'touch late.txt').boundingBox()])
  expect(forked!.x).toBeGreaterThan(late!.x + late!.width)
})

test('a graph of 16 lanes is crossed by keyboard, merges as one, and a discarded branch gives up its lane', async ({
  desktop,
}) => {
  await desktop.repo()
  const page = await openProject(desktop)
  const api = hostOf(desktop)
  const branchId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  const spawn = (label: string) => api.turns.spawn({ branchId, label, prompt: `!touch ${label}.txt` })
  const labels = Array.from({ length: 15 }, (_, index) => `${index + 10}-migrate-the-checkout-to-the-new-api`)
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
  await expect(branchTip(page, labels.at(-1)!)).toBeInViewport({ ratio: 1 })

  await page.getByRole('button', { name: 'Show the latest commits' }).click()
  await chooseFromMenu(branchTip(page, labels[0]!), 'Discard')
  await expect(branchTip(page, labels[0]!)).toContainText('Discarded')
  for (const prompt of ['!true', '!true']) await api.turns.wait(await api.turns.send({ branchId, prompt }))
  await api.turns.wait(await spawn('later'))
  const leftOf = async (label: string) => (await branchTip(page, label).boundingBox())!.x
  await expect.poll(async () => (await leftOf('later')) - (await leftOf(labels[0]!))).toBe(0)

  await resize(desktop, 900, 600)
  await expect(branchTip(page, 'later')).toContainText('Done')
  await desktop.clickMenu('merge')
  const preview = page.getByRole('dialog', { name: 'Merge 15 branches into main' })
  await expect(preview).toContainText('15 files to change')
  await inspectScreen(desktop, 'merge-many')
  await preview.getByRole('button', { name: 'Merge', exact: true }).click()
  await expect(preview).toBeHidden()
  expect((await desktop.pleach('log'))[0].parentIds).toHaveLength(16)
})

test('a damaged record fails the panes that read it, and leaves the window working', async ({ desktop }) => {
  const { id } = await desktop.pleach('exec', '--', 'true')
  await desktop.pleach('stop')
  const db = Db.open(openHome(desktop.env).database)!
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
