import { textOf } from '../support/model.ts'
import { composerOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

test('a slash command is completed and expanded, and a page shows the set-up', async ({ desktop, model }) => {
  const files = {
    'CLAUDE.md': 'Be brief. @docs/style.md @../notes.md',
    'docs/style.md': 'Tabs.',
    'api/AGENTS.md': 'Mind the schema.',
    '../notes.md': 'Mine.',
    '.agents/skills/release/SKILL.md': '---\ndescription: Cuts a release and fixes its notes\n---\nRun it.',
    '.claude/commands/fix.md': '---\ndescription: Mend a ticket\nargument-hint: [number]\nmodel: haiku\n---\nMend $1.',
    '.claude/commands/context.md': 'My own.',
    '.claude/settings.json': '{ "permissions": { "deny": ["Bash(git push *)"], "allow": ["Bash"] }, "hooks": {} }',
  }
  for (const [path, text] of Object.entries(files)) await desktop.write(path, text)
  model.answer('Mend 47.', 'Mended.')
  const page = await openProject(desktop)
  const composer = composerOf(page)
  const options = page.getByRole('listbox', { name: 'Commands' }).getByRole('option')
  await composer.fill('/')
  await expect(options).toHaveText([
    /context.*My own/,
    /fix \[number\].*Mend a ticket/,
    /release/,
    /clear/,
    /compact/,
    /model/,
  ])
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

  model.answer('My own.', 'Yours it is.')
  await send(page, '/context ')
  await expect(page.getByRole('log')).toContainText('Yours it is.')
  model.answer('Tidy up', 'Here is how.')
  await send(page, '/plan Tidy up')
  await expect(page.getByRole('log')).toContainText('Here is how.')
  expect(textOf(model.requests.at(-1)?.messages[0])).toContain('Plan mode is on')
  await expect(page.getByRole('button', { name: 'Stop', exact: true })).toBeHidden()
  await send(page, '/compact ')
  await expect(page.getByRole('log')).toContainText('Compacted the conversation')
  await send(page, '/clear ')
  await expect(page.getByText('Compacted the conversation')).toBeHidden()
  await send(page, '/skills ')
  const section = (name: string) => page.getByRole('region', { name, exact: true })
  await expect(section('Instructions')).toContainText(/Imported by CLAUDE\.md.*api\/AGENTS\.md/)
  await expect(section('Slash commands')).toContainText('Not supported: model.')
  await expect(section('Found, but not loaded')).toContainText(/permissions\.allow.*hooks.*waits for your trust/)
  await inspectScreen(desktop, 'your-setup')
  await section('Found, but not loaded').scrollIntoViewIfNeeded()
  await inspectScreen(desktop, 'your-setup-left-out')
})
