import { join } from 'node:path'
import type { Locator, Page } from 'playwright'
import type { Settings } from '../../shared/settings.ts'
import { script } from '../support/model.ts'
import { askAboutCommands, hostOf, inspectScreen, openProject, resize, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

function controlsUnderToasts(page: Page): Promise<string[]> {
  return page.evaluate(() => {
    const toast = document.querySelector('[data-sonner-toast][data-front="true"]')!.getBoundingClientRect()
    return [...document.querySelectorAll('.dialog :is(button, input, textarea, select)')]
      .filter((control) => {
        const { left, right, top, bottom } = control.getBoundingClientRect()
        return left < toast.right && right > toast.left && top < toast.bottom && bottom > toast.top
      })
      .map((control) => control.outerHTML)
  })
}

/** Types as a user does, key by key over what is there. */
async function type(field: Locator, text: string): Promise<void> {
  await field.selectText()
  await field.pressSequentially(text)
}

test('what is typed in Settings is saved as it was meant, or refused with its cause', async ({ desktop, model }) => {
  const page = await openProject(desktop)
  const saved = async (): Promise<Settings> => (await hostOf(desktop).settings.get()).settings
  const refusal = page.getByRole('tabpanel').getByRole('alert')
  await page.keyboard.press('ControlOrMeta+,')
  await page.getByRole('tab', { name: 'Limits' }).click()
  const spend = page.getByLabel('Spend in a session')
  await type(spend, '2,50\n')
  await expect(spend).toHaveValue('2.5')
  await type(spend, '$\n')
  await expect(refusal).toHaveText('Spend in a session is not saved. “$” is not a plain number.')
  await expect(spend).toHaveValue('$')
  await inspectScreen(desktop, 'settings-refusal')
  await page.getByRole('tab', { name: 'Providers' }).click()
  await expect(page.locator('[data-sonner-toast]')).toContainText('Spend in a session is not saved.')

  const address = page.getByRole('region', { name: /compatible/i }).getByLabel('Address')
  const baseUrl = model.url
  await type(address, `${baseUrl}\n`)
  await expect.poll(async () => (await saved()).providers).toEqual({ compatible: { baseUrl } })
  await type(address, 'localhost:1234/v1\n')
  await expect(refusal).toHaveText('Address is not saved. "localhost:1234/v1" does not start with http:// or https://.')

  await page.getByRole('tab', { name: 'Project' }).click()
  await type(page.getByLabel('Add a rule'), 'npm*\n')
  await expect(refusal).toContainText('A rule with “*” would never match.')

  await page.getByRole('tab', { name: 'Storage' }).click()
  await type(page.getByLabel('Keep the trash for'), '14 days')
  await type(page.getByLabel('Keep backups for'), '1')
  // As when the user turns to another program.
  await page.getByLabel('Keep backups for').dispatchEvent('focusout')
  await page.keyboard.press('Escape')
  await expect(page.getByRole('dialog')).toBeHidden()
  await expect(page.getByText('Keep backups for is left as it was.')).toBeVisible()
  await expect.poll(saved).toMatchObject({
    limits: { dollarsPerSession: 2.5, trashDays: 14, keepDays: 90 },
    providers: { compatible: { baseUrl } },
  })
})

test('Approvals for new sessions leaves a session that has begun as it was', async ({ desktop }) => {
  await askAboutCommands(desktop)
  const page = await openProject(desktop)
  await send(page, 'Hello')
  await expect(page.getByText('Done.')).toBeVisible()
  await page.keyboard.press('ControlOrMeta+,')
  await page.getByRole('radio', { name: 'Allow all' }).click()
  await expect(page.getByRole('radio', { name: 'Allow all' })).toBeChecked()
  await page.keyboard.press('Escape')
  await expect(page.getByRole('button', { name: 'Approvals: Allow edits' })).toBeVisible()
  await send(page, script(['shell', { command: 'touch unasked.txt' }]))
  await expect(page.getByRole('region', { name: 'Approval' })).toContainText('touch unasked.txt')
  await page.keyboard.press('ControlOrMeta+n')
  await expect(page.getByRole('button', { name: 'Approvals: Allow all' })).toBeVisible()
})

test('an agent is not added under a name in use, and removing the one for new sessions leaves the built-in', async ({
  desktop,
}) => {
  const page = await openProject(desktop)
  const api = hostOf(desktop)
  const agents = { mine: { command: ['first', '--acp'] } }
  await api.settings.set({ path: ['agents'], value: agents })
  await api.settings.set({ path: ['agent'], value: 'mine' })
  await page.keyboard.press('ControlOrMeta+,')
  await page.getByRole('tab', { name: 'Agents' }).click()
  for (const [name, command, cause] of [
    ['mine', 'second', 'The agent mine has that name.'],
    ['Claude', 'second', 'The agent Claude Code has that name.'],
    ['builtin', 'second', 'The agent Pleach has that name.'],
    ['other', 'node "my agent.js', 'A quote in its command is not closed.'],
  ] as const) {
    await page.getByLabel('Agent name').fill(name)
    await page.getByLabel('Agent command').fill(command)
    await page.getByRole('button', { name: 'Add', exact: true }).click()
    await expect(page.getByRole('tabpanel').getByRole('alert')).toContainText(`${name} is not added. ${cause}`)
  }
  expect((await api.settings.get()).settings.agents).toEqual(agents)
  await page.getByRole('button', { name: 'Remove mine' }).click()
  await expect.poll(async () => (await api.settings.get()).settings.agent).toBe('builtin')
})

test('Settings saves into the user’s file and keeps its comments, and a broken file is reported and left alone', async ({
  desktop,
}) => {
  const file = join(desktop.home, 'settings.json')
  await desktop.write(file, '{\n  // mine\n  "approve": "ask"\n}\n')
  const page = await openProject(desktop)
  await expect(page.getByRole('button', { name: 'Approvals: Ask first' })).toBeVisible()
  await page.keyboard.press('ControlOrMeta+,')
  await page.getByRole('radio', { name: 'Dark' }).click()
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark')

  await page.getByRole('tab', { name: 'Providers' }).click()
  const ollama = page.getByRole('region', { name: 'Ollama' })
  await ollama.getByRole('button', { name: 'Test connection' }).click()
  await expect(ollama).toContainText('Connected. It offers 1 model.')

  await page.getByRole('tab', { name: 'Agents' }).click()
  await page.getByLabel('Agent name').fill('mine')
  await page.getByLabel('Agent command').fill('node "my agent.js" --acp')
  await page.getByRole('button', { name: 'Add' }).click()
  await expect(page.getByRole('group', { name: 'mine' })).toBeVisible()

  await page.getByRole('tab', { name: 'Project' }).click()
  await page.getByLabel('Check command').fill('npm test')
  await page.getByLabel('Add a rule').fill('git status')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('button', { name: 'Remove the rule git status' })).toBeVisible()
  await expect(page.getByLabel('Check command')).toHaveValue('npm test')

  await page.getByRole('tab', { name: 'Limits' }).click()
  await page.getByLabel('Steps in a turn').fill('40')
  await page.keyboard.press('Enter')
  await page.keyboard.press('Escape')
  await expect.poll(() => desktop.read(file)).toMatch(/\/\/ mine[^]*"my agent\.js"[^]*"stepsPerTurn": 40/)

  const broken = '{\n  "theme": purple\n}\n'
  await desktop.write(file, broken)
  await page.keyboard.press('ControlOrMeta+,')
  await expect(page.getByRole('dialog')).toContainText(/settings\.json.*2/)
  await page.getByRole('radio', { name: 'Light' }).click()
  await expect(page.locator('[data-sonner-toast]').filter({ hasText: 'settings.json' })).toBeVisible()
  expect(await desktop.read(file)).toBe(broken)

  await resize(desktop, 900, 600)
  await expect.poll(() => controlsUnderToasts(page)).toEqual([])
  await inspectScreen(desktop, 'settings-broken')
  for (const keys of ['k', 'Shift+A', 'i']) {
    await page.getByRole('radio', { name: 'Light' }).click()
    await page.keyboard.press(`ControlOrMeta+${keys}`)
    await expect(page.getByRole('tab', { name: 'General' })).toBeHidden()
    expect(await controlsUnderToasts(page)).toEqual([])
    await page.keyboard.press('ControlOrMeta+,')
  }
})

test('another agent is signed in from Settings, and shows its plan and modes in the chat', async ({ desktop }) => {
  const page = await openProject(desktop)
  const command = [process.execPath, join(import.meta.dirname, '../protocols/scripted-agent.ts'), '--sign-in']
  await hostOf(desktop).settings.set({ path: ['agents', 'scripted'], value: { command } })
  await page.getByRole('button', { name: /^Agent:/ }).click()
  await page.getByRole('menuitem', { name: 'Set up agents' }).click()
  const agent = page.getByRole('group', { name: 'scripted' })
  await agent.getByRole('button', { name: 'Sign in' }).click()
  await agent.getByRole('button', { name: 'Use' }).click()
  await expect(page.getByText('Signed in.')).toBeVisible()
  await page.getByRole('dialog').getByRole('button', { name: 'Close' }).press('Enter')

  await page.getByRole('button', { name: /^Agent:/ }).click()
  await page.getByRole('menuitem', { name: 'scripted' }).click()
  await expect(page.getByText('the agent itself runs outside the sandbox')).toBeVisible()
  const entries = [
    { content: 'Read the notes', priority: 'high', status: 'completed' },
    { content: 'Write the summary', priority: 'high', status: 'in_progress' },
  ]
  await send(
    page,
    `do: ${JSON.stringify([{ update: { sessionUpdate: 'plan', entries } }, { write: 'a.txt', text: 'a' }])}`,
  )
  await expect(page.getByRole('list', { name: 'Plan' }).getByRole('listitem')).toHaveText([
    'Read the notes',
    'Write the summary',
  ])
  await expect(page.getByRole('button', { name: 'added a.txt' })).toBeVisible()
  await page.getByRole('button', { name: 'Mode: Build' }).click()
  await page.getByRole('menuitem', { name: 'Plan' }).click()
  await expect(page.getByRole('button', { name: 'Mode: Plan' })).toBeVisible()

  // A model that was picked for the built-in agent does not go along to another.
  await page.keyboard.press('ControlOrMeta+Shift+A')
  const form = page.getByRole('dialog', { name: 'Spawn a sub-agent' })
  async function chooseAgent(name: string): Promise<void> {
    await form.getByRole('button', { name: /^Agent:/ }).click()
    await page.getByRole('menuitem', { name, exact: true }).click()
  }
  await chooseAgent('Pleach')
  await form.getByRole('button', { name: /^Model:/ }).click()
  await page.getByRole('option', { name: 'scripted' }).first().click()
  await chooseAgent('scripted')
  await form.getByLabel('Task').fill('do: [{ "write": "b.txt", "text": "b" }]')
  await form.getByRole('button', { name: 'Spawn' }).click()
  await expect(page.getByRole('button', { name: 'added b.txt' })).toBeVisible()
})

test.runIf(process.platform === 'linux')(
  'a key and prices from Settings are used by the next turn, and the file keeps its form',
  async ({ desktop, model }) => {
    const file = join(desktop.home, 'settings.json')
    await desktop.write(file, '\uFEFF{\r\n  // mine\r\n  "approve": "ask",\r\n}\r\n')
    const page = await openProject(desktop)
    await page.keyboard.press('ControlOrMeta+,')
    await page.getByRole('tab', { name: 'Providers' }).click()
    await expect(page.getByText('keychain is missing or locked')).toBeVisible()
    const provider = page.getByRole('region', { name: /compatible/i })
    await type(provider.getByLabel('API key'), 'Bearer made-up\n')
    await expect(provider.getByRole('alert')).toContainText(/API key is not saved\..*no spaces/)
    await provider.getByLabel('API key').fill('made-up-key-for-the-mock')
    await page.keyboard.press('Enter')
    await expect(provider).toContainText('Kept in memory until Pleach quits.')
    await expect(provider.getByLabel('API key')).toHaveValue('')

    await page.getByRole('tab', { name: 'Models' }).click()
    await page.getByRole('button', { name: 'Model: Choose a model' }).click()
    await page.keyboard.type('openai/gpt-5.4\n')
    const listed = page.getByRole('region', { name: 'openai/gpt-5.4' })
    await expect(listed.getByLabel('Output price')).toHaveAttribute('placeholder', '15')
    await listed.getByLabel('Output price').fill('12.5')
    const scripted = page.getByRole('region', { name: 'compatible/scripted' })
    await scripted.getByLabel('Context size').fill('50000')
    await scripted.getByLabel('Input price', { exact: true }).fill('0')
    await scripted.getByLabel('Output price').fill('100000')
    await page.keyboard.press('ControlOrMeta+k')
    await page.keyboard.press('Escape')
    await expect
      .poll(async () => (await hostOf(desktop).settings.get()).settings.models)
      .toEqual({
        'openai/gpt-5.4': { outputPrice: 12.5 },
        'compatible/scripted': { contextWindow: 50_000, inputPrice: 0, outputPrice: 100_000 },
      })
    const text = await desktop.read(file)
    expect(text).toMatch(/^\uFEFF\{\r\n {2}\/\/ mine\r\n/)
    expect(text).not.toMatch(/[^\r]\n|made-up-key/)

    // The mock counts ten tokens for its reply.
    await send(page, 'What does this cost?')
    await expect(page.getByRole('article')).toContainText('tokens · $1.00')
    await page.getByRole('button', { name: /^Context \d+% full/ }).click()
    await expect(page.getByRole('dialog')).toContainText(/of 50K tokens.*This session.*\$1\.00/)
    expect(model.authorizations).toEqual(['Bearer made-up-key-for-the-mock'])

    await page.keyboard.press('Escape')
    await page.keyboard.press('ControlOrMeta+,')
    await page.getByRole('tab', { name: 'Providers' }).click()
    await provider.getByRole('button', { name: 'Forget key' }).click()
    await expect(provider).not.toContainText('Kept in memory')
    await page.getByRole('tab', { name: 'Models' }).click()
    await listed.getByRole('button', { name: 'Reset' }).click()
    await expect(listed).toBeHidden()
    expect(await desktop.read(file)).not.toContain('gpt-5.4')
  },
)
