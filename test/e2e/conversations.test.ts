import { join } from 'node:path'
import { openHome } from '../../electron/system/home.ts'
import { said, ScriptedHistory } from '../protocols/scripted-history.ts'
import { program, prompt, say } from '../protocols/scripted.ts'
import { inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'
import { chooseAction, turnOf } from './scene.ts'

test("an empty chat offers another agent's conversations, and one goes on with its turns marked", async ({
  desktop,
}) => {
  const history = new ScriptedHistory(join(desktop.env.HOME!, 'scripted-agent'))
  const updates = [
    said('user', 'Add a cart'),
    said('agent', 'Added.'),
    said('user', 'Add tax'),
    said('agent', 'Taxed.'),
  ]
  for (const [index, title] of ['Shopping cart', 'Why is the build slow?'].entries()) {
    const updatedAt = new Date(Date.now() - (index + 1) * 7_200_000).toISOString()
    history.keep({ sessionId: `kept-${index}`, cwd: desktop.directory, title, updatedAt, updates })
  }
  const absent = { command: ['not-installed'] }
  const dead = { command: [process.execPath, '-e', ''] }
  const agents = { claude: { command: [...program, '--history'] }, codex: dead, gemini: absent, opencode: absent }
  await desktop.write(openHome(desktop.env).settings, JSON.stringify({ agents }))
  const page = await openProject(desktop)

  const offer = page.getByRole('button', { name: 'Continue a conversation from another agent…' })
  await expect(offer).toBeVisible()
  await inspectScreen(desktop, 'conversations-offer')
  await offer.click()
  const dialog = page.getByRole('dialog', { name: 'Continue a conversation' })
  await expect(dialog.getByRole('option')).toHaveText([/Shopping cart.*Claude Code/, /build slow/])
  await expect(dialog.getByRole('status')).toContainText(/^Codex .* before it had finished/)
  await inspectScreen(desktop, 'conversations')
  await dialog.getByRole('combobox').fill('cart')
  await page.keyboard.press('Enter')

  await expect(turnOf(page, 'Add tax')).toContainText('No backups')
  await expect(page.getByRole('navigation', { name: 'Projects' }).getByText('New session')).toHaveCount(0)
  await send(page, prompt({ write: 'a.txt', text: 'new\n' }, say('Went on.')))
  await expect(page.getByRole('button', { name: 'Revert', exact: true })).toHaveCount(1)
  await inspectScreen(desktop, 'conversation-continued')
  await chooseAction(turnOf(page, 'Add a cart'), 'Rewind to here…')
  const rewind = page.getByRole('dialog', { name: 'Rewind' })
  await expect(rewind).toContainText('its files have no backups')
  await rewind.getByText('Conversation only', { exact: true }).click()
  await rewind.getByRole('button', { name: 'Rewind', exact: true }).click()
  await expect(turnOf(page, 'Add tax')).toHaveCount(0)
})
