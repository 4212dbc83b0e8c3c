import { rename, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { openHome } from '../../electron/system/home.ts'
import { connect } from '../support/connect.ts'
import { serve } from '../support/host.ts'
import { script } from '../support/model.ts'
import { composerOf, hostOf, inspectScreen, openProject, resize, send } from '../support/screens.ts'
import { expect, testInOwnWindow as test } from '../support/window.ts'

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

test('a slow host shows as loading, one that cannot start says why, and then the window carries on with what was queued', async ({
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

  const { database } = openHome(desktop.env)
  await rename(database, `${database}.away`)
  // A link that leads nowhere cannot be opened, and one rename replaces it, so no host starts on an empty home.
  await symlink(`${database}.missing/file`, database)
  host.child.kill('SIGKILL')
  await expect(page.getByRole('alert')).toContainText(/database/i)
  await rename(`${database}.away`, database)
  await expect(page.getByRole('list', { name: 'Unsent messages' })).toHaveText('Next in line')
  await expect(composerOf(page)).toHaveValue('Typed')
  await expect(page.getByText('Stopped', { exact: true })).toBeVisible()
  await expect.poll(async () => (await hostOf(desktop).branches.draft({ branchId })).text).toBe('Typed')
  await hostOf(desktop).turns.send({ branchId, prompt: '!echo heard again' })
  await expect(page.getByRole('group', { name: 'Output' }).last()).toHaveText('heard again')
})
