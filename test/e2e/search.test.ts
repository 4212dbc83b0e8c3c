import { hostOf, openProject, send } from '../support/screens.ts'
import { expect, testInSharedWindow as test } from '../support/window.ts'

test('a conversation is found in a closed project, which then comes back', async ({ desktop }) => {
  const page = await openProject(desktop)
  await send(page, 'Where are the quinces kept?')
  await expect(page.getByText('Done.')).toBeVisible()
  const api = hostOf(desktop)
  await api.projects.close({ projectId: (await api.projects.list()).projects[0]!.id })
  await expect(page.getByRole('heading', { name: 'Welcome to Pleach' })).toBeVisible()

  await page.keyboard.press('ControlOrMeta+Shift+f')
  await page.getByRole('dialog').getByRole('combobox').fill('quinces')
  await page.getByRole('option', { name: /quinces kept.*project/ }).click()
  await expect(page.getByRole('article', { name: /quinces kept/ })).toBeVisible()
  await expect(page.getByRole('list', { name: 'Idle' })).toContainText('Where are the quinces')
})
