import { delimiter, join } from 'node:path'
import { pixel } from '../support/images.ts'
import { hostOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, testInOwnWindow as test } from '../support/window.ts'

test("the chat shows an image that was read, an edit's errors, and the question about a host", async ({
  desktop,
  model,
}) => {
  desktop.env.PLEACH_LANGUAGE_SERVERS = ''
  desktop.env.PATH = [join(import.meta.dirname, '../../node_modules/.bin'), desktop.env.PATH].join(delimiter)
  await desktop.write('logo.png', Buffer.from(pixel.base64, 'base64'))
  await desktop.write('cart.ts', 'export const total: number = 1\n')
  model.answer(
    'Look around',
    ['read', { path: 'logo.png' }],
    ['lookup', { find: 'references', symbol: 'total', path: 'cart.ts', line: 1 }],
    ['edit', { path: 'cart.ts', old: '1', new: "'one'" }],
    ['web_fetch', { url: 'https://docs.invalid/cart' }],
  )
  const page = await openProject(desktop)
  await hostOf(desktop).settings.set({ path: ['limits', 'diagnosticsSeconds'], value: 120 })
  await send(page, 'Look around')
  const card = page.getByRole('region', { name: 'Approval' })
  await expect(card).toContainText('wants to reach docs.invalid')
  await expect(page.getByRole('img', { name: /logo.png/ })).toBeVisible()
  await page
    .getByRole('button', { name: /^Edit.*cart.ts/ })
    .first()
    .click()
  await expect(page.getByText(/cart.ts:1:14: Type 'string'/)).toBeVisible()
  await inspectScreen(desktop, 'seeing')
  await card.getByRole('button', { name: 'Deny' }).click()
  await expect(page.getByText('Done.').first()).toBeVisible()
})
