import { composerOf, inspectScreen, openProject, hostOf, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

test('effort shows where the model has it, a large image is scaled, and an unknown price asks', async ({
  desktop,
  model,
}) => {
  const page = await openProject(desktop)
  const api = hostOf(desktop)
  const effort = page.getByRole('button', { name: /^Reasoning effort/ })
  await expect(page.getByRole('button', { name: 'Model: scripted' })).toBeVisible()
  await expect(effort).toHaveCount(0)
  await api.settings.set({ path: ['models', 'compatible/scripted'], value: { efforts: ['high', 'low'] } })
  await api.settings.set({ path: ['limits', 'dollarsPerSession'], value: 5 })
  await effort.click()
  const levels = page.getByRole('menu').locator('[role^=menuitem]')
  await expect(levels).toHaveText(['Default', 'Low', 'High'])
  await levels.last().click()
  await expect(effort).toHaveText('High')

  await composerOf(page).evaluate(async (box) => {
    const canvas = new OffscreenCanvas(9000, 900)
    canvas.getContext('2d')!.fillRect(0, 0, 4500, 900)
    const clipboardData = new DataTransfer()
    clipboardData.items.add(new File([await canvas.convertToBlob()], 'wide.png', { type: 'image/png' }))
    box.dispatchEvent(new ClipboardEvent('paste', { bubbles: true, cancelable: true, clipboardData }))
  })
  await expect(page.getByRole('list', { name: 'Attachments' })).toBeVisible()
  await send(page, 'What is in this picture?')
  const approval = page.getByRole('region', { name: 'Approval' })
  await expect(approval).toContainText('wants to use compatible/scripted, whose price is not known')
  expect(model.requests).toEqual([])
  await inspectScreen(desktop, 'unknown-price')
  await approval.getByRole('button', { name: 'Allow' }).click()
  await expect(page.getByText('Done.')).toBeVisible()

  expect(model.requests[0]).toMatchObject({ reasoning_effort: 'high' })
  const png = Buffer.from(/image\/png;base64,([^"]+)/.exec(JSON.stringify(model.requests[0]))![1]!, 'base64')
  expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([2000, 200])
})
