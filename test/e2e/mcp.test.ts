import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { serveGuarded } from '../protocols/guarded-server.ts'
import { everything } from '../protocols/served.ts'
import { composerOf, inspectScreen, openProject } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

test("a page shows each MCP server and signs in, and a server's prompt is completed", async ({ desktop, model }) => {
  const guarded = await serveGuarded()
  const broken = { command: 'sh', args: ['-c', 'echo "The licence has expired" >&2; exit 3'] }
  const mcpServers = { everything, broken }
  const ofClaude = join(desktop.env.HOME!, '.claude.json')
  onTestFinished(() => rm(ofClaude))
  await desktop.write(ofClaude, JSON.stringify({ mcpServers }))
  await desktop.write(
    '.mcp.json',
    JSON.stringify({ mcpServers: { schema: { command: 'npx', args: ['schema-server'] } } }),
  )
  model.answer('Please promote Eve to the head of the Sales team.', ['mcp__everything__read_resource', {}], 'Promoted.')
  const page = await openProject(desktop)
  // A browser on another machine, for one link, since other tests share the app.
  await desktop.app.evaluate(({ shell }) => {
    const openExternal = shell.openExternal.bind(shell)
    shell.openExternal = async (url) => {
      Object.assign(shell, { openExternal })
      Object.assign(shell, { sentTo: (await fetch(url, { redirect: 'manual' })).headers.get('location') })
    }
  })

  const composer = composerOf(page)
  await composer.fill('/completable')
  await expect(page.getByRole('listbox', { name: 'Commands' })).toContainText(
    '/everything:completable-prompt <department> <name>',
  )
  await composer.press('Tab')
  const suggestions = page.getByRole('listbox', { name: 'Suggestions' }).getByRole('option')
  await expect(suggestions).toHaveText(['Engineering', 'Sales', 'Marketing', 'Support'])
  await inspectScreen(desktop, 'mcp-prompt')
  for (const [typed, word] of [
    ['Sa', 'Sales'],
    ['E', 'Eve'],
  ] as const) {
    await composer.pressSequentially(typed)
    await expect(suggestions).toHaveText([word])
    await composer.press('Enter')
  }
  await composer.press('Enter')
  await expect(page.getByRole('log')).toContainText(/completable-prompt Sales Eve.*licence has expired.*Promoted\./s)

  await page.getByRole('button', { name: 'Settings', exact: true }).click()
  await page.getByRole('tab', { name: 'MCP servers' }).click()
  const row = (name: string) => page.getByRole('group', { name, exact: true })
  await page.getByRole('textbox', { name: 'Server name' }).fill('notes')
  await page.getByRole('textbox', { name: 'Server command or address' }).fill(guarded.url)
  await page.getByRole('button', { name: 'Add', exact: true }).click()
  await expect(row('notes')).toContainText('Needs sign-in')
  await expect(row('schema')).toContainText('Waits for trust')
  await expect(row('broken')).toContainText(/Failed.*status 3/s)
  await inspectScreen(desktop, 'mcp-servers')

  await row('notes').getByRole('button', { name: 'Sign in', exact: true }).click()
  const sentTo = (): Promise<string> => desktop.app.evaluate(({ shell }) => Reflect.get(shell, 'sentTo'))
  await expect.poll(sentTo).toContain('/callback?code=')
  await inspectScreen(desktop, 'mcp-sign-in')
  await row('notes')
    .getByRole('textbox')
    .fill(await sentTo())
  await page.keyboard.press('Enter')
  await row('notes')
    .getByRole('button', { name: /Running/ })
    .click()
  await expect(row('notes')).toContainText('Save a note')
  await inspectScreen(desktop, 'mcp-tools')
  await row('notes').getByRole('button', { name: 'Sign out' }).click()
  await row('notes')
    .getByRole('button', { name: /Not started/ })
    .click()

  await row('everything')
    .getByRole('button', { name: /Running/ })
    .click()
  await row('everything').getByRole('radio', { name: 'Log' }).click()
  await row('everything').getByRole('button', { name: 'Restart everything' }).click()
  await expect(row('Log of everything')).toContainText(/Ready.*the user restarted it.*Ready/s)
  await inspectScreen(desktop, 'mcp-log')
  await row('everything').getByRole('switch').click()
  await expect(row('everything')).toContainText('Off')
})
