import { once } from 'node:events'
import type { Locator, Page } from 'playwright'
import { pixel } from '../support/images.ts'
import { composerOf, hostOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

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

test('pasted and dropped images survive the queue, a stop, a reload and a killed app', async ({ desktop, model }) => {
  let page = await openProject(desktop)
  const queue = page.getByRole('list', { name: 'Queued messages' }).getByRole('listitem')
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

  // A stop from elsewhere, such as Ctrl-C in a terminal, joins what is being typed.
  await composerOf(page).fill('Typed')
  const api = hostOf(desktop)
  const branchId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  await api.turns.stop({ branchId })
  await expect(composerOf(page)).toHaveValue('Pasted\n\nTyped')
  await expect(attachmentsOf(page)).toHaveCount(1)
  await composerOf(page).pressSequentially(' on')
  await page.reload()
  await expect(composerOf(page)).toHaveValue('Pasted\n\nTyped on')
  await expect(attachmentsOf(page)).toHaveCount(1)

  await api.turns.send({ branchId, prompt: '!sleep 600' })
  await composerOf(page).press('Enter')
  await expect(queue).toHaveCount(1)
  await give(page, 'drop')
  await composerOf(page).fill('Dropped')
  await expect.poll(() => api.branches.draft({ branchId })).toEqual({ text: 'Dropped', images: [pixel], returned: [] })
  await inspectScreen(desktop, 'queue-and-images')
  const closed = desktop.app.waitForEvent('close')
  const exited = once(desktop.app.process(), 'exit')
  process.kill((await api.host.status()).pid, 'SIGKILL')
  await Promise.all([closed, exited])

  page = await openProject(desktop)
  await expect(composerOf(page)).toHaveValue('Pasted\n\nTyped on\n\nDropped')
  await expect(attachmentsOf(page)).toHaveCount(2)
  await composerOf(page).press('Enter')
  await expect(page.getByText('Done.')).toBeVisible()
  expect(JSON.stringify(model.requests).split(pixel.base64)).toHaveLength(3)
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
})
