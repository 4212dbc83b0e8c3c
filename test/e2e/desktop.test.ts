import { mkdir } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { execa } from 'execa'
import { connect } from '../support/connect.ts'
import { addressOf } from '../support/host.ts'
import { expect, test, type TestDesktop } from '../support/window.ts'

const endlessTurn = '!echo started > started.txt; sleep 600'

async function openAndSend(desktop: TestDesktop, text: string): Promise<void> {
  const page = await desktop.open(desktop.directory)
  await page.locator('textarea').first().fill(text)
  await page.keyboard.press('Enter')
}

test('native menus drive the page, and the theme and the editor follow the settings', async ({ desktop }) => {
  await desktop.write(
    join(desktop.beside, 'editor.mjs'),
    `import fs from 'node:fs'\nfs.writeFileSync(process.argv[2] + '/opened', '')`,
  )
  const page = await desktop.open(desktop.directory)
  await expect(page.locator('textarea')).toBeVisible()
  await desktop.clickMenu('shortcuts')
  await expect(page.getByRole('dialog')).toContainText('Command Palette')

  const opened = desktop.app.evaluate(({ Menu, shell }) => {
    return new Promise<string>((resolve) => {
      shell.openPath = async (path) => (resolve(path), '')
      Menu.getApplicationMenu()!.getMenuItemById('open-logs')!.click()
    })
  })
  expect(await desktop.read(join(await opened, 'pleach.log'))).toContain('Pleach')

  const openEditor = () => page.evaluate((path) => window.desktop.openInEditor(path), desktop.directory)
  const settings = join(desktop.home, 'settings.json')
  await desktop.write(settings, JSON.stringify({ theme: 'dark', editor: 'no-such-editor' }))
  await expect.poll(() => desktop.app.evaluate(({ nativeTheme }) => nativeTheme.themeSource)).toBe('dark')
  await expect(openEditor()).rejects.toThrow('Cannot run the editor "no-such-editor"')
  await desktop.write(
    settings,
    JSON.stringify({ editor: `"${process.execPath}" "${join(desktop.beside, 'editor.mjs')}"` }),
  )
  await openEditor()
  await expect.poll(() => desktop.exists('opened')).toBe(true)
})

test('a user who is looking elsewhere is notified once, and a click leads to the branch', async ({ desktop }) => {
  await desktop.write('a.txt', 'a\n')
  await desktop.repo()
  const page = await desktop.open(desktop.directory)
  await expect(page.locator('textarea')).toBeVisible()
  // A virtual screen has no notification service, and no other window to give the focus to.
  const shown = await desktop.app.evaluateHandle(({ BrowserWindow, Notification }) => {
    const notifications: Electron.Notification[] = []
    BrowserWindow.getFocusedWindow = () => null
    Notification.prototype.show = function () {
      notifications.push(this)
    }
    return notifications
  })
  const titles = () => shown.evaluate((notifications) => notifications.map(({ title }) => title))

  // A turn from the command line reports to its terminal instead.
  const api = connect(addressOf(desktop)!)
  const branchId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  await api.turns.spawn({ branchId, label: 'red', prompt: '!echo red > a.txt' })
  await expect.poll(titles).toEqual(['Finished: red · !echo red > a.txt'])
  await api.turns.spawn({ branchId, label: 'blue', prompt: '!exit 1' })
  await expect.poll(titles).toEqual(['Finished: red · !echo red > a.txt', 'Failed: blue · !echo red > a.txt'])

  await shown.evaluate(([first]) => void first!.emit('click'))
  await expect(page.getByRole('button', { name: /^Branch: red/ })).toBeVisible()
})

test('a second start opens its folder in the first window, and `pleach stop` closes that', async ({ desktop }) => {
  const other = join(desktop.beside, 'second project')
  await mkdir(other)
  const page = await desktop.open(desktop.directory)
  await expect(page.locator('textarea')).toBeVisible()

  const [program = '', ...script] = desktop.cliCommand
  await execa(program, [...script, basename(other)], { cwd: desktop.beside, env: desktop.env, extendEnv: false })
  await expect(page.getByText('second project').first()).toBeVisible()
  expect(desktop.app.windows()).toHaveLength(1)

  const closed = desktop.app.waitForEvent('close')
  await desktop.pleach('stop')
  await closed
})

test('a crashed page comes back to its working agent, and closing the window then asks first', async ({ desktop }) => {
  await openAndSend(desktop, endlessTurn)
  await expect.poll(() => desktop.exists('started.txt')).toBe(true)
  // Playwright gives up on a page that has crashed, so the main process does the looking.
  await desktop.app.evaluate(({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0]!
    process.kill(webContents.getOSProcessId(), 'SIGKILL')
    return new Promise<void>((resolve) => webContents.once('did-finish-load', () => resolve()))
  })
  const text = () =>
    desktop.app.evaluate(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows()[0]!.webContents.executeJavaScript('document.body.innerText'),
    )
  await expect.poll(text).toContain('sleep 600')

  await desktop.answerMessageBoxes('Keep Working')
  await desktop.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.close())
  await expect.poll(() => desktop.messageBoxes()).toEqual(['An agent is still working'])
  expect(await text()).toContain('sleep 600')
  expect((await desktop.pleach('log'))[0].status).toBe('running')

  await desktop.quit()
  const [turn] = await desktop.pleach('log')
  expect(turn.status).toBe('interrupted')
  await desktop.pleach('revert', turn.id)
  expect(await desktop.exists('started.txt')).toBe(false)
})

test('agents that are left running outlast the window, which comes back, and Pleach quits after them', async ({
  desktop,
}) => {
  await openAndSend(desktop, '!touch started; until [ -e ../go ]; do sleep 0.1; done; touch ended')
  await expect.poll(() => desktop.exists('started')).toBe(true)
  await desktop.answerMessageBoxes('Leave Running')
  async function leave(): Promise<void> {
    await desktop.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.close())
    await expect.poll(() => desktop.app.windows()).toEqual([])
  }
  await leave()
  const reopened = desktop.app.waitForEvent('window')
  await desktop.open()
  await expect((await reopened).getByRole('main')).toContainText('touch ended')
  await leave()
  expect(await desktop.messageBoxes()).toHaveLength(2)

  const closed = desktop.app.waitForEvent('close')
  await desktop.write('../go', '')
  await closed
  expect((await desktop.pleach('log'))[0]).toMatchObject({ status: 'done', fileCount: 2 })
})

// Last, since Playwright waits for ever for the navigation that was prevented.
test('the page has no Node, runs no inline script, and reaches no network or other page', async ({
  desktop,
  model,
}) => {
  const page = await desktop.open(desktop.directory)
  await expect(page.locator('textarea')).toBeVisible()
  const outcome = await page.evaluate(async (url) => {
    document.head.append(Object.assign(document.createElement('script'), { textContent: 'window.ran = true' }))
    return {
      globals: ['require', 'process', 'ran'].filter((name) => name in window),
      network: await fetch(`${url}/models`, { mode: 'no-cors' }).then(
        () => 'reached',
        () => 'refused',
      ),
      link: await window.desktop.openLink('file:///').catch((error: Error) => error.message),
      location: await new Promise((resolve) =>
        navigator.geolocation.getCurrentPosition(resolve, ({ code }) => resolve(code)),
      ),
    }
  }, model.url)
  expect(outcome).toEqual({
    globals: [],
    network: 'refused',
    link: expect.stringContaining('only http and https'),
    location: 1,
  })

  const prevented = await desktop.app.evaluate(({ BrowserWindow }, url) => {
    const { webContents } = BrowserWindow.getAllWindows()[0]!
    void webContents.executeJavaScript(`location.href = ${JSON.stringify(url)}`)
    return new Promise((resolve) => webContents.once('will-navigate', (event) => resolve(event.defaultPrevented)))
  }, model.url)
  expect(prevented).toBe(true)
  // Playwright would wait for the refused navigation for ever.
  await page.reload()
})
