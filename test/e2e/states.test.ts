import { join } from 'node:path'
import { connect } from '../support/connect.ts'
import { serve } from '../support/host.ts'
import { script } from '../support/model.ts'
import { composerOf, hostOf, inspectScreen, openProject, resize, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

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

test('a failure shows where it happened, with its cause, and a sign-in that hangs can be cancelled', async ({
  desktop,
  model,
}) => {
  const silentAgent = `process.stdin.once('data', (line) => console.log(JSON.stringify({
    jsonrpc: '2.0', id: JSON.parse(line).id, result: { protocolVersion: 1, authMethods: [{ id: 'web', name: 'Browser' }] },
  })))`
  const agents = {
    silent: { command: [process.execPath, '-e', silentAgent] },
    broken: { command: [process.execPath, '-e', 'process.exit(3)'] },
  }
  await desktop.write(join(desktop.home, 'settings.json'), JSON.stringify({ agents, models: { nonsense: {} } }))
  const page = await openProject(desktop)
  await resize(desktop, 900, 600)
  await send(page, script({ status: 400, message: 'This account is out of credit.' }))
  await expect(page.getByRole('article').locator('.notice.danger')).toContainText('This account is out of credit.')

  await model.close()
  await page.getByRole('button', { name: /^Model:/ }).click()
  await expect(page.getByRole('group', { name: 'Ollama' })).toContainText(new URL(model.url).host)
  await inspectScreen(desktop, 'failures')
  await page.getByRole('button', { name: 'Set up providers' }).click()
  const ollama = page.getByRole('region', { name: 'Ollama' })
  await ollama.getByRole('button', { name: 'Test connection' }).click()
  await expect(ollama.locator('.notice.danger')).toContainText(new URL(model.url).host)

  await page.getByRole('tab', { name: 'Models' }).click()
  await expect(page.getByRole('region', { name: 'nonsense' }).getByRole('alert')).toContainText(
    'does not name a provider',
  )
  await page.getByRole('tab', { name: 'Agents' }).click()
  const [silent, broken] = [page.getByRole('group', { name: 'silent' }), page.getByRole('group', { name: 'broken' })]
  for (const agent of [silent, broken]) await agent.getByRole('button', { name: 'Sign in' }).click()
  await expect(broken.getByRole('button', { name: 'Try again' })).toBeVisible()
  await silent.getByRole('button', { name: 'Use' }).click()
  await expect(silent).toContainText('Signing in…')
  await silent.getByRole('button', { name: 'Cancel' }).click()
  await expect(silent.getByRole('button', { name: 'Use' })).toBeVisible()
  await expect(page.locator('[data-sonner-toast]')).toHaveCount(0)
})

test('a slow host shows as loading, and when it dies the window carries on with what was queued', async ({
  desktop,
}) => {
  const host = await serve(desktop)
  const api = connect(host)
  const branchId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  for (const prompt of ['!echo started; sleep 600', 'Next in line']) await api.turns.send({ branchId, prompt })
  const page = await openProject(desktop)
  await expect(page.getByRole('group', { name: 'Output' })).toHaveText('started')
  await page.getByRole('radio', { name: 'Graph' }).click()

  host.child.kill('SIGSTOP')
  try {
    await page.getByRole('radio', { name: 'Chat' }).click()
    await expect(page.getByRole('region', { name: 'Chat' }).getByRole('status')).toHaveText('Loading…')
    await page.keyboard.press('ControlOrMeta+Shift+F')
    await page.getByRole('combobox').fill('started')
    await expect(page.getByRole('dialog').getByRole('status')).toHaveText('Searching…')
    await page.keyboard.press('ControlOrMeta+,')
    for (const name of ['Providers', 'Models', 'Agents', 'Project']) {
      await page.getByRole('tab', { name }).click()
      await expect(page.getByRole('tabpanel', { name }).getByRole('status')).toHaveText('Loading…')
    }
    await page.keyboard.press('Escape')
  } finally {
    host.child.kill('SIGCONT')
  }
  await expect(page.getByRole('group', { name: 'Output' })).toHaveText('started')
  await composerOf(page).fill('Typed')

  host.child.kill('SIGKILL')
  await expect(page.getByRole('list', { name: 'Unsent messages' })).toHaveText('Next in line')
  await expect(composerOf(page)).toHaveValue('Typed')
  await expect(page.getByText('Stopped', { exact: true })).toBeVisible()
  await expect.poll(async () => (await hostOf(desktop).branches.draft({ branchId })).text).toBe('Typed')
})
