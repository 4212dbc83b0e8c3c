import { join } from 'node:path'
import type { Page } from 'playwright'
import { readAddress } from '../../electron/client/address.ts'
import { openHome } from '../../electron/system/home.ts'
import { composerOf, inspectScreen, openProject, resize, send } from '../support/screens.ts'
import { expect, test, testInOwnWindow, type TestDesktop } from '../support/window.ts'
import { chooseFromMenu, commitCard, showView, toastOf } from './graph-gestures.ts'
import { chooseAction, confirmRewind, openHistory, openScene, switchTo, turnOf } from './scene.ts'

async function openGraph(desktop: TestDesktop): Promise<Page> {
  const page = await desktop.open(desktop.directory)
  await showView(page, 'Both')
  return page
}

// The host that it kills must not be a window's.
testInOwnWindow('a turn that a crash cut short is previewed even when its revert is clean', async ({ desktop }) => {
  const killsHost = `touch cut.txt; kill -9 $(cat "${desktop.beside}/host"); sleep 600`
  await desktop.pleach('exec', '--', 'true')
  await desktop.write(join(desktop.beside, 'host'), String(readAddress(openHome(desktop.env))!.pid))
  await expect(desktop.pleach('exec', '--', 'sh', '-c', killsHost)).rejects.toThrow()
  await desktop.write('by-hand.txt', 'typed after the crash\n')
  const page = await openGraph(desktop)
  const preview = page.getByRole('dialog', { name: /^Revert/ })

  await chooseFromMenu(commitCard(page, /touch cut.txt.*Stopped/), 'Revert')
  await expect(preview).toContainText('may hold edits that are not the agent’s')
  await expect(preview.getByRole('navigation').getByRole('button')).toHaveText([/cut\.txt/])
  await resize(desktop, 900, 600)
  await inspectScreen(desktop, 'revert-preview')
  expect(await desktop.exists('cut.txt')).toBe(true)
  await preview.getByRole('button', { name: 'Revert', exact: true }).click()
  await expect(preview).toBeHidden()
  expect(await desktop.exists('cut.txt')).toBe(false)
  expect(await desktop.exists('by-hand.txt')).toBe(true)
})

test('changes that may be the user’s take one confirmation, and each can be left out', async ({ desktop }) => {
  const { page, run } = await openScene(desktop)
  // No monitor follows a line that names sudo, which this one never runs.
  await run('!false && sudo true; echo turn >a.txt; echo mine >mine.txt')
  await showView(page, 'Both')
  await chooseFromMenu(commitCard(page, 'false &&'), 'Revert')
  const preview = page.getByRole('dialog', { name: /^Revert/ })
  await expect(preview).toContainText('2 files changed while a command ran, and Pleach cannot tell by whom')
  await preview.getByRole('button', { name: 'Leave all out' }).click()
  await expect(preview).toContainText('2 of them left out')
  await preview.getByRole('button', { name: 'Take back too' }).click()
  await inspectScreen(desktop, 'revert-unsure')
  expect(await desktop.exists('a.txt')).toBe(true)
  await preview.getByRole('button', { name: 'Revert', exact: true }).click()
  await expect(preview).toBeHidden()
  expect([await desktop.exists('a.txt'), await desktop.read('mine.txt')]).toEqual([false, 'mine\n'])
})

test('a revert that overlaps a hand edit writes nothing until the user chooses, and History undoes it', async ({
  desktop,
}) => {
  await desktop.write('a.txt', 'old\n')
  const { page, run } = await openScene(desktop)
  await run('!echo turn > a.txt; touch b.txt')
  await desktop.write('a.txt', 'hand\n')
  await showView(page, 'Both')

  await chooseFromMenu(commitCard(page, 'echo turn'), 'Revert')
  const preview = page.getByRole('dialog', { name: /^Revert/ })
  await expect(preview).toContainText('0 of 1 conflict resolved')
  await expect(preview.getByRole('button', { name: 'Revert', exact: true })).toBeDisabled()
  expect(await desktop.exists('b.txt')).toBe(true)
  await preview.getByRole('radio', { name: 'Take', exact: true }).click()
  await preview.getByRole('button', { name: 'Revert', exact: true }).click()
  await expect(toastOf(page, 'Reverted')).toBeVisible()
  expect([await desktop.read('a.txt'), await desktop.exists('b.txt')]).toEqual(['old\n', false])

  const history = await openHistory(page)
  await history.getByRole('button', { name: /^Undo Reverted/ }).click()
  await expect.poll(() => desktop.read('a.txt')).toBe('hand\n')
  await history.getByRole('button', { name: /^Redo Reverted/ }).click()
  await expect.poll(() => desktop.read('a.txt')).toBe('old\n')
})

test('a rewind is previewed, returns the prompt to the composer, and keeps later turns in a lane that is used again', async ({
  desktop,
}) => {
  const { page, run, spawn } = await openScene(desktop)
  for (const name of ['first', 'second']) await run(`!touch ${name}.txt`)
  await showView(page, 'Both')

  await chooseFromMenu(commitCard(page, 'touch first.txt'), 'Rewind to here')
  const preview = page.getByRole('dialog', { name: 'Rewind' })
  await expect(preview.getByRole('button', { name: 'deleted second.txt' })).toBeVisible()
  await preview.getByRole('radio', { name: 'Conversation only' }).click()
  await expect(preview).toContainText('No files will change')
  await preview.getByRole('radio', { name: 'Files and conversation' }).click()
  await preview.getByRole('button', { name: 'Rewind', exact: true }).click()

  await expect(page.getByRole('textbox', { name: 'Message' })).toHaveValue(/touch second\.txt/)
  expect([await desktop.exists('first.txt'), await desktop.exists('second.txt')]).toEqual([true, false])
  await expect(commitCard(page, /^Branch /)).toHaveCount(2)
  await expect(commitCard(page, 'touch second.txt')).toBeVisible()

  await run('!true')
  await spawn('later', '!touch later.txt')
  const leftOf = async (title: string) => (await commitCard(page, title).boundingBox())!.x
  await expect.poll(async () => (await leftOf('!touch later.txt')) - (await leftOf('touch second.txt'))).toBe(0)
})

test('a set-aside branch’s chat gives its last turn back to the branch that it was taken from', async ({ desktop }) => {
  const { page, run } = await openScene(desktop)
  for (const name of ['first', 'second']) await run(`!touch ${name}.txt`)
  const second = turnOf(page, '!touch second.txt')
  await second.getByRole('button', { name: 'More actions' }).click()
  await expect(page.getByRole('menuitem', { name: 'Rewind to here' })).toBeDisabled()
  await page.keyboard.press('Escape')
  await chooseAction(turnOf(page, '!touch first.txt'), 'Rewind to here')
  await confirmRewind(page)
  expect(await desktop.exists('second.txt')).toBe(false)

  await switchTo(page, /^(?!main|Merge)/)
  await chooseAction(second, 'Rewind main to here')
  await confirmRewind(page)
  await expect(page.getByRole('button', { name: 'Back to main' })).toBeHidden()
  await expect(second).toBeVisible()
  expect(await desktop.exists('second.txt')).toBe(true)
})

test('a running turn is stopped for its revert only with consent', async ({ desktop }) => {
  const page = await openGraph(desktop)
  await send(page, '!touch early.txt; sleep 600')
  await expect.poll(() => desktop.exists('early.txt')).toBe(true)

  const question = page.getByRole('dialog', { name: 'Stop the running turn?' })
  await chooseFromMenu(commitCard(page, 'touch early.txt'), 'Revert')
  await question.getByRole('button', { name: 'Cancel' }).click()
  await chooseFromMenu(commitCard(page, /touch early.txt.*Running/), 'Revert')
  await question.getByRole('button', { name: 'Stop and continue' }).click()
  await expect.poll(() => desktop.exists('early.txt')).toBe(false)
})

test('a toast covers nothing in the chat, and a click on it leaves the focus alone, so the next menu stays open', async ({
  desktop,
}) => {
  const page = await openProject(desktop)
  await send(page, '!touch made.txt')
  await page.getByRole('button', { name: 'Revert', exact: true }).click()
  await resize(desktop, 900, 600)
  for (const name of ['toast', 'toast-without-sidebar']) {
    await expect(toastOf(page, 'Reverted').getByRole('button', { name: 'Undo' })).toBeInViewport({ ratio: 1 })
    await expect
      .poll(async () => {
        const [toast, chat] = await Promise.all([
          toastOf(page, 'Reverted').boundingBox(),
          page.getByRole('log').boundingBox(),
        ])
        return toast!.x + toast!.width <= chat!.x || toast!.y + toast!.height <= chat!.y + 1
      })
      .toBe(true)
    await inspectScreen(desktop, name)
    await desktop.clickMenu('toggle-sidebar')
    await expect(page.getByRole('navigation')).toBeVisible({ visible: name !== 'toast' })
    await page.getByRole('button', { name: 'Redo' }).first().click()
    await page.getByRole('button', { name: 'Revert', exact: true }).click()
  }
  await composerOf(page).focus()
  await toastOf(page, 'Reverted').locator('[data-title]').click()
  await page.getByRole('button', { name: 'Add', exact: true }).click()
  await page.getByRole('menuitem', { name: 'Spawn a sub-agent' }).click({ timeout: 10_000 })
  await expect(page.getByRole('dialog', { name: 'Spawn a sub-agent' })).toBeVisible()
})
