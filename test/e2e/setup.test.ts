import { composerOf, inspectScreen, openProject } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

test('a slash command is completed and expanded, and a page shows the set-up', async ({ desktop, model }) => {
  const files = {
    'CLAUDE.md': 'Be brief. @docs/style.md @../notes.md',
    'docs/style.md': 'Tabs.',
    'api/AGENTS.md': 'Mind the schema.',
    '../notes.md': 'Mine.',
    '.agents/skills/release/SKILL.md': '---\ndescription: Cuts a release and fixes its notes\n---\nRun it.',
    '.claude/commands/fix.md': '---\ndescription: Mend a ticket\nargument-hint: [number]\nmodel: haiku\n---\nMend $1.',
    '.claude/settings.json': '{ "permissions": { "deny": ["Bash(git push *)"], "allow": ["Bash"] }, "hooks": {} }',
  }
  for (const [path, text] of Object.entries(files)) await desktop.write(path, text)
  model.answer('Mend 47.', 'Mended.')
  const page = await openProject(desktop)
  const composer = composerOf(page)
  const options = page.getByRole('listbox', { name: 'Commands' }).getByRole('option')
  await composer.fill('/')
  await expect(options).toHaveText([/fix \[number\].*Mend a ticket/, /release/])
  await inspectScreen(desktop, 'slash-commands')
  await composer.pressSequentially('f')
  await composer.press('Enter')
  await expect(composer).toHaveValue('/fix ')
  await composer.pressSequentially('47')
  await composer.press('Enter')
  await expect(page.getByRole('log')).toContainText(/\/fix 47.*Mended\./s)
  await page.getByRole('button', { name: /^Expanded/ }).click()
  await expect(page.getByRole('log')).toContainText('Mend 47.')
  await inspectScreen(desktop, 'slash-command-expanded')

  await page.getByRole('button', { name: 'Settings', exact: true }).click()
  await page.getByRole('tab', { name: 'Your set-up' }).click()
  const section = (name: string) => page.getByRole('region', { name, exact: true })
  await expect(section('Instructions')).toContainText(/Imported by CLAUDE\.md.*api\/AGENTS\.md/)
  await expect(section('Slash commands')).toContainText('Not supported: model.')
  await expect(section('Found, but not loaded')).toContainText(/permissions\.allow.*hooks.*waits for your trust/)
  await inspectScreen(desktop, 'your-setup')
  await section('Found, but not loaded').scrollIntoViewIfNeeded()
  await inspectScreen(desktop, 'your-setup-left-out')
})
