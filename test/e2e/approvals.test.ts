import { chmod, rm } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { script } from '../support/model.ts'
import { inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test, testInOwnWindow } from '../support/window.ts'

const shell = (command: string) => ['shell', { command }] as const

testInOwnWindow.runIf(process.platform === 'linux')(
  'without a sandbox the window says why, Deny takes a reason, and hosts are listed',
  async ({ desktop, model }) => {
    const broken = join(desktop.root, 'bin/bwrap')
    await desktop.write(broken, '#!/bin/sh\necho "bwrap: it is broken" >&2; exit 1\n')
    await chmod(broken, 0o755)
    desktop.env.PATH = join(desktop.root, 'bin') + delimiter + desktop.env.PATH
    await desktop.write('../home/.profile', `PATH="${desktop.env.PATH}"\n`)
    const page = await openProject(desktop)
    const { keyboard } = page
    const hint = page.getByRole('button', { name: 'No sandbox, so commands ask' })
    await expect(hint).toBeVisible()

    await send(page, script(shell('touch one'), shell('touch two')))
    const card = page.getByRole('region', { name: 'Approval' })
    await expect(card).toContainText(/touch one.*it is broken/)
    await inspectScreen(desktop, 'no-sandbox')
    await card.getByLabel('Reason to deny').fill('Not that one')
    await keyboard.press('Enter')
    await expect(card).toContainText('touch two')
    // The reason holds the letters that would otherwise allow and deny.
    await keyboard.press('ControlOrMeta+i')
    await expect(page.getByRole('dialog')).toContainText('touch two')
    await keyboard.type('ra wide word')
    await inspectScreen(desktop, 'reason')
    await keyboard.press('Enter')
    await expect.poll(() => JSON.stringify(model.requests.at(-1))).toMatch(/said: Not that one.*said: a wide word/)
    expect([await desktop.exists('one'), await desktop.exists('two')]).toEqual([false, false])
    await keyboard.press('Escape')

    await keyboard.press('ControlOrMeta+,')
    await expect(page.getByRole('dialog')).toContainText('it is broken')
    await inspectScreen(desktop, 'settings-no-sandbox')
    await rm(broken)
    await page.getByRole('button', { name: 'Check again' }).click()
    await expect(page.getByRole('dialog')).not.toContainText('it is broken')
    await page.getByRole('tab', { name: 'Project' }).click()
    const hosts = page.getByRole('region', { name: 'Allowed hosts' })
    for (const host of ['*.example.com', 'https://example.org/']) {
      await expect(hosts.getByLabel('Add a host')).toHaveValue('')
      await hosts.getByLabel('Add a host').fill(host)
      await keyboard.press('Enter')
    }
    await expect(hosts.getByRole('alert')).toContainText('bare name')
    await inspectScreen(desktop, 'hosts')
    await hosts.getByRole('button', { name: 'Remove the host *.example.com' }).click()
    await expect(hosts.locator('code')).toHaveCount(0)
    await keyboard.press('Escape')
    await expect(page.getByRole('button', { name: 'Approvals: Auto' })).toBeVisible()
    await expect(hint).toBeHidden()
  },
)

test.runIf(process.platform === 'linux')(
  'by default commands run unasked, and only what goes beyond the sandbox asks',
  async ({ desktop }) => {
    await desktop.write('.gitignore', '.env\n')
    await desktop.write('.env', 'PAYMENTS_SECRET=made-up-password\n')
    const page = await openProject(desktop)
    const outside = ['shell', { command: 'touch ../beside', outside: 'It writes beside the project.' }] as const
    await send(
      page,
      script(shell('cat /proc/1/comm >inside'), shell('curl -fsS https://docs.invalid/'), shell('cat .env'), outside),
    )
    const card = page.getByRole('region', { name: 'Approval' })
    for (const [name, text] of [
      ['host', /docs\.invalid/],
      ['secret', /\.env/],
    ] as const) {
      await expect(card).toContainText(text)
      await inspectScreen(desktop, name)
      await card.getByRole('button', { name: 'Deny' }).click()
    }
    expect(await desktop.read('inside')).toBe('pleach-sandbox\n')
    await expect(card).toContainText('It writes beside the project.')
    await inspectScreen(desktop, 'outside')
    await card.getByRole('button', { name: /^Allow/ }).click()
    await expect.poll(() => desktop.exists('../beside')).toBe(true)
    await expect(page.getByText('Outside the sandbox')).toBeVisible()
  },
)
