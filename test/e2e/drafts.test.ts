import { once } from 'node:events'
import type { Locator, Page } from 'playwright'
import { pixel } from '../support/images.ts'
import { textOf } from '../support/model.ts'
import { composerOf, hostOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'
import { gateIn } from '../worktrees/worktree-steps.ts'

/** Hands the composer a file, as a paste or a drop from another program does. */
async function give(page: Page, way: 'paste' | 'drop', base64 = pixel.base64): Promise<void> {
  await composerOf(page).evaluate(
    (box, file) => {
      const data = new DataTransfer()
      data.items.add(new File([Uint8Array.fromBase64(file.base64)], 'shot.png', { type: 'image/png' }))
      const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data }
      box.dispatchEvent(file.way === 'paste' ? new ClipboardEvent('paste', options) : new DragEvent('drop', options))
    },
    { way, base64 },
  )
}

function attachmentsOf(place: Page | Locator): Locator {
  return place.getByRole('list', { name: 'Attachments' }).getByRole('img')
}

function rowsOf(page: Page, list: 'Queued messages' | 'Unsent messages'): Locator {
  return page.getByRole('list', { name: list }).getByRole('listitem')
}

async function queueBehind(page: Page, running: string, messages: string[]): Promise<void> {
  await send(page, running)
  await expect(page.getByRole('article')).toHaveCount(1)
  for (const text of messages) await send(page, text)
  await expect(rowsOf(page, 'Queued messages')).toHaveText(messages)
}

test('Esc hands the queue back as the messages that it was, and the shell never gets a sentence', async ({
  desktop,
  model,
}) => {
  const page = await openProject(desktop)
  const messages = ['!echo ran >> ran.txt', 'touch up the README', 'Go on', 'Go on']
  await queueBehind(page, '!sleep 600', messages)
  await page.keyboard.press('Escape')
  await expect(rowsOf(page, 'Unsent messages')).toHaveText(messages)
  await page.keyboard.press('Enter')
  await page.reload()
  await expect(rowsOf(page, 'Unsent messages')).toHaveText(messages)
  await expect(composerOf(page)).toHaveValue('')
  await inspectScreen(desktop, 'unsent-messages')

  await page.getByRole('button', { name: 'Send all' }).dblclick()
  await expect(page.getByText('Done.')).toHaveCount(3)
  await expect(rowsOf(page, 'Unsent messages')).toHaveCount(0)
  const prompts = model.requests.map((request) => textOf(request.messages.at(-1)).split('\n').at(-1))
  expect(prompts).toEqual(messages.slice(1))
  expect(await desktop.read('ran.txt')).toBe('ran\n')
  expect(await desktop.exists('README')).toBe(false)
})

test('a turn that fails hands back what was queued behind it', async ({ desktop, model }) => {
  const gate = gateIn(desktop, 'failing')
  const page = await openProject(desktop)
  await queueBehind(page, `!${gate.command}; exit 1`, ['!touch after.txt', 'Go on'])
  await gate.open()
  await expect(rowsOf(page, 'Unsent messages')).toHaveText(['!touch after.txt', 'Go on'])
  await expect(page.getByRole('article')).toHaveCount(1)
  expect([await desktop.exists('after.txt'), model.requests]).toEqual([false, []])
})

test('a command enters the composer only by Edit, and never joins the words that are there', async ({ desktop }) => {
  const page = await openProject(desktop)
  const unsent = rowsOf(page, 'Unsent messages')
  await queueBehind(page, '!sleep 600', ['!echo one'])
  await page.keyboard.press('Escape')
  await expect(unsent).toHaveText(['!echo one'])
  await page.keyboard.type('touch nothing')
  await expect(composerOf(page)).toHaveValue('touch nothing')

  await unsent.getByRole('button', { name: 'Edit' }).click()
  await expect(composerOf(page)).toHaveValue('!echo one')
  await expect(unsent).toHaveText(['touch nothing'])
  await page.keyboard.press('Enter')
  await composerOf(page).fill('touch less')
  await page.getByRole('article', { name: '!echo one' }).getByRole('button', { name: 'Edit message' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Rewind' }).click()
  await expect(composerOf(page)).toHaveValue('!echo one')
  await expect(unsent).toHaveText(['touch nothing', 'touch less'])

  for (const text of ['!sleep 600', '!echo two']) await send(page, text)
  await expect(rowsOf(page, 'Queued messages')).toHaveText(['!echo two'])
  await composerOf(page).fill('touch wood')
  await page.getByRole('button', { name: 'Edit queued message' }).click()
  await expect(composerOf(page)).toHaveValue('!echo two')
  await unsent.first().getByRole('button', { name: 'Remove' }).click()
  await expect(unsent).toHaveText(['touch less', 'touch wood'])
  await page.keyboard.press('Escape')
  await expect(page.getByRole('button', { name: 'Stop' })).toBeHidden()
})

test('pasted and dropped images survive the queue, a stop, a reload and a killed app', async ({ desktop, model }) => {
  let page = await openProject(desktop)
  const queue = rowsOf(page, 'Queued messages')
  await send(page, '!sleep 600')
  await give(page, 'paste', btoa('not a picture'))
  await expect(page.getByText('Cannot attach shot.png: the image is damaged.')).toBeVisible()
  await give(page, 'paste')
  await expect(attachmentsOf(page)).toHaveCount(1)
  await send(page, 'Pasted')
  await expect(queue).toHaveText(['Pasted1 image'])
  await expect(attachmentsOf(page)).toHaveCount(0)
  await queue.getByRole('button', { name: 'Edit' }).click()
  await expect(composerOf(page)).toHaveValue('Pasted')
  await page.keyboard.press('Enter')
  await expect(queue).toHaveText(['Pasted1 image'])

  // A stop from elsewhere, such as Ctrl-C in a terminal, leaves what is being typed alone.
  await composerOf(page).fill('Typed')
  const api = hostOf(desktop)
  const branchId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  await api.turns.stop({ branchId })
  await expect(rowsOf(page, 'Unsent messages')).toHaveText(['Pasted1 image'])
  await composerOf(page).pressSequentially(' on')
  await page.reload()
  await expect(composerOf(page)).toHaveValue('Typed on')

  await api.turns.send({ branchId, prompt: '!sleep 600' })
  await send(page, '!echo queued')
  await page.getByRole('button', { name: 'Send unsent message' }).click()
  await expect(queue).toHaveText(['!echo queued', 'Pasted1 image'])
  await give(page, 'drop')
  await composerOf(page).fill('Dropped')
  await expect.poll(() => api.branches.draft({ branchId })).toEqual({ text: 'Dropped', images: [pixel], returned: [] })
  await inspectScreen(desktop, 'queue-and-images')
  const closed = desktop.app.waitForEvent('close')
  const exited = once(desktop.app.process(), 'exit')
  process.kill((await api.host.status()).pid, 'SIGKILL')
  await Promise.all([closed, exited])

  page = await openProject(desktop)
  await expect(composerOf(page)).toHaveValue('Dropped')
  await expect(rowsOf(page, 'Unsent messages')).toHaveText(['!echo queued', 'Pasted1 image'])
  await composerOf(page).press('Enter')
  await page.getByRole('button', { name: 'Send all' }).click()
  await expect(page.getByText('Done.')).toHaveCount(2)
  expect(JSON.stringify(model.requests.at(-1)).split(pixel.base64)).toHaveLength(3)
  await expect.poll(() => api.branches.draft({ branchId })).toEqual({ text: '', images: [], returned: [] })
})

test('a refused message comes back, is a dialog’s task with no composer on show, and survives a crashed page', async ({
  desktop,
}) => {
  const page = await openProject(desktop)
  const api = hostOf(desktop)
  const branchId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  await api.branches.configure({ branchId, model: 'anthropic/without-a-key' })
  await give(page, 'drop')
  await expect(attachmentsOf(page)).toHaveCount(1)
  await send(page, 'Prune the limes')
  await expect(page.getByText('Anthropic needs a key.')).toBeVisible()
  await expect(composerOf(page)).toHaveValue('Prune the limes')

  const task = page.getByRole('textbox', { name: 'Task' })
  await page.getByRole('radio', { name: 'Graph' }).click()
  for (const text of ['Prune the limes', 'Prune the limes again']) {
    await page.reload()
    await expect(page.getByRole('radio', { name: 'Graph' })).toBeChecked()
    await page.keyboard.press('ControlOrMeta+Shift+A')
    await expect(task).toHaveValue(text)
    await expect(attachmentsOf(page.getByRole('dialog'))).toHaveCount(1)
    await task.fill(`${text} again`)
  }

  // Playwright gives up on a page that has crashed, so the main process does the looking.
  await page.keyboard.press('ControlOrMeta+1')
  await expect.poll(async () => (await api.branches.draft({ branchId })).text).toBe('Prune the limes again again')
  await desktop.app.evaluate(({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0]!
    process.kill(webContents.getOSProcessId(), 'SIGKILL')
    return new Promise<void>((resolve) => webContents.once('did-finish-load', () => resolve()))
  })
  const look = "[document.querySelector('textarea')?.value, document.querySelectorAll('.attachments img').length]"
  await expect
    .poll(() =>
      desktop.app.evaluate(
        ({ BrowserWindow }, code) => BrowserWindow.getAllWindows()[0]!.webContents.executeJavaScript(code),
        look,
      ),
    )
    .toEqual(['Prune the limes again again', 1])
  await desktop.quit()
})
