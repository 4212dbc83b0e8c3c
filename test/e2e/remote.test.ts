import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { connectSwitch, type ConnectRequest } from '../../shared/machines.ts'
import { readAddress } from '../../electron/client/address.ts'
import { openHome } from '../../electron/system/home.ts'
import { quoteWord } from '../../electron/system/shell-words.ts'
import { said, ScriptedHistory } from '../protocols/scripted-history.ts'
import { program } from '../protocols/scripted.ts'
import { Box } from '../support/box.ts'
import { script } from '../support/model.ts'
import { composerOf, hostOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { built, expect, testInOwnWindow } from '../support/window.ts'
import { dragToMerge, showView, toastOf } from './graph-gestures.ts'
import { chooseAction, confirmRewind, turnOf } from './scene.ts'

const test = testInOwnWindow
  .extend<{ box: Box }>({
    box: async ({ desktop, task }, use) => {
      const box = await new Box().start(desktop)
      await use(box)
      if (task.result?.errors?.length) await desktop.photograph(task.name)
      await desktop.quit()
      await box.remove()
    },
  })
  .skipIf(process.platform === 'win32')

// It says how it was asked, which tells a forwarded request from one that came straight over this shared loopback.
const server = `
import { createHash } from 'node:crypto'
import { createServer } from 'node:http'
const server = createServer(({ headers }, response) => response.end('Shop, ' + headers.connection))
server.on('upgrade', ({ headers }, socket) => {
  const key = createHash('sha1').update(headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11').digest('base64')
  socket.on('error', () => {}).write('HTTP/1.1 101 OK\\r\\nUpgrade: websocket\\r\\nConnection: Upgrade\\r\\nSec-WebSocket-Accept: ' + key + '\\r\\n\\r\\n')
})
server.listen(0, '127.0.0.1', () => console.log('Ready at http://localhost:' + server.address().port + '/'))`

test("another machine's project works beside a local one, as a local one does", async ({ desktop, box, model }) => {
  await box.setProfile(model.env)
  await box.write('server.mjs', server)
  await box.repo()
  await desktop.repo()
  const page = await openProject(desktop)
  const dialog = page.getByRole('dialog')
  const machine = page.getByRole('region', { name: 'Machine box' })

  await desktop.clickMenu('connect')
  await dialog.getByLabel('Destination').fill('unknown')
  await page.keyboard.press('Enter')
  await expect(dialog.getByRole('alert')).toContainText('does not know the host key')
  await inspectScreen(desktop, 'remote-connect')
  await dialog.getByLabel('Destination').fill('box')
  await page.keyboard.press('Enter')
  await expect(dialog.getByRole('option', { name: `Open ${box.userHome}` })).toBeVisible()
  await dialog.getByRole('option', { name: 'Up one folder' }).click()
  await expect(dialog.getByRole('option', { name: 'project', exact: true })).toBeVisible()
  await inspectScreen(desktop, 'remote-folders')
  await dialog.getByRole('option', { name: 'project', exact: true }).click()
  await dialog.getByRole('option', { name: `Open ${box.directory}` }).click()
  await expect(page.getByTitle('This session runs on box')).toBeVisible()
  await expect(dialog).toBeHidden()

  await send(page, script(['write', { path: 'far.txt', content: 'far\n' }]))
  await expect(page.getByRole('main')).toContainText('Done.')
  expect([await box.exists('far.txt'), await desktop.exists('far.txt')]).toEqual([true, false])
  await page.getByRole('button', { name: 'Revert', exact: true }).click()
  await expect(toastOf(page, 'Reverted')).toBeVisible()
  expect(await box.exists('far.txt')).toBe(false)

  const { branch, session, workspaceId } = await box.api.sessions.locate({ directory: box.directory })
  const settings = { runCommand: 'node server.mjs', checkCommand: 'test -e server.mjs' }
  await box.api.projects.saveSettings({ projectId: session.projectId, settings })
  await box.api.turns.wait(await box.api.turns.spawn({ branchId: branch.id, label: 'red', prompt: '!touch red.txt' }))
  await expect(
    page.getByRole('article', { name: 'Sub-agent red' }).getByRole('button', { name: 'Check passed' }),
  ).toBeVisible()
  await showView(page, 'Graph')
  await (await dragToMerge(page, 'red', 'main', '1 file')).getByRole('button', { name: 'Merge', exact: true }).click()
  await expect.poll(() => box.exists('red.txt')).toBe(true)
  await expect(dialog).toBeHidden()
  await showView(page, 'Chat')

  await page.getByRole('button', { name: 'Terminal', exact: true }).click()
  await expect(page.getByRole('textbox', { name: 'Terminal input' })).toBeFocused()
  await page.keyboard.type('echo "$HOME" > ../where\n')
  await expect.poll(() => box.read('../where').catch(String)).toBe(`${box.userHome}\n`)

  await box.api.worktrees.startRun({ workspaceId })
  await page.getByRole('button', { name: /^Dev server :/ }).click()
  const inPage = (code: string): Promise<unknown> =>
    desktop.app.evaluate(({ webContents }, source) => {
      const shown = webContents.getAllWebContents().find((each) => each.getType() === 'webview' && !each.isLoading())
      return shown?.executeJavaScript(source)
    }, code)
  await expect.poll(() => inPage('document.body.innerText')).toBe('Shop, close')
  const socket = `new Promise((end) => Object.assign(new WebSocket('ws://' + location.host), { onopen: () => end(true), onerror: () => end(false) }))`
  expect(await inPage(socket)).toBe(true)
  const opened = await desktop.app.evaluateHandle(({ shell }) => {
    const urls: string[] = []
    shell.openExternal = async (url) => void urls.push(url)
    return urls
  })
  await page.getByRole('button', { name: 'Open in browser' }).click()
  await expect.poll(() => opened.jsonValue()).toHaveLength(1)
  const [forwarded = ''] = await opened.jsonValue()
  expect(new URL(forwarded).port).not.toBe(await inPage('location.port'))
  expect(await (await fetch(forwarded)).text()).toContain('Shop')
  await inspectScreen(desktop, 'remote-session')

  await machine.locator('.side-button.workspace').first().click({ button: 'right' })
  await expect(page.getByRole('menuitem', { name: 'Copy path' })).toBeVisible()
  await expect(page.getByRole('menuitem', { name: /Reveal|Open in editor/ })).toHaveCount(0)
  await page.keyboard.press('Escape')

  // Each approval goes to its own machine, whichever is on show.
  const local = hostOf(desktop)
  const localBranch = (await local.sessions.locate({ directory: desktop.directory })).branch
  const asking = { prompt: script(['write', { path: 'asked.txt', content: '' }]), approve: 'ask' } as const
  await local.turns.send({ ...asking, branchId: localBranch.id })
  await box.api.turns.send({ ...asking, branchId: branch.id })
  await desktop.clickMenu('inbox')
  const allow = dialog.getByRole('button', { name: 'Allow', exact: true })
  await expect(allow).toHaveCount(2)
  await expect(dialog).toContainText('project on box')
  await inspectScreen(desktop, 'remote-inbox')
  await allow.first().click()
  await expect(allow).toHaveCount(1)
  await allow.click()
  await expect.poll(() => Promise.all([desktop.exists('asked.txt'), box.exists('asked.txt')])).toEqual([true, true])
  await page.keyboard.press('Escape')

  await desktop.clickMenu('settings')
  await expect(page.getByRole('dialog', { name: 'Settings on box' })).toBeVisible()
  await dialog.getByRole('radio', { name: 'Dark' }).click()
  await dialog.getByRole('radio', { name: 'Ask first' }).click()
  const chosen = async (api: typeof local) => {
    const { theme, approve } = (await api.settings.get()).settings
    return [theme, approve]
  }
  await expect
    .poll(() => Promise.all([chosen(local), chosen(box.api)]))
    .toEqual([
      ['dark', 'auto'],
      ['system', 'ask'],
    ])
  await page.keyboard.press('Escape')

  await expect.poll(async () => (await box.api.sessions.list()).map(({ activity }) => activity)).toEqual(['idle'])
  await machine.getByRole('button', { name: 'box', exact: true }).click({ button: 'right' })
  await page.getByRole('menuitem', { name: 'Disconnect' }).click()
  await expect(machine).toBeHidden()
  await expect(page.getByRole('heading', { name: 'Welcome to Pleach' })).toBeVisible()
  await expect(page.getByRole('region', { name: 'project', exact: true })).toHaveCount(1)
})

test('cuts and a quit lose no turn and no typed word, and repeat none', async ({ desktop, box }) => {
  await box.repo()
  await rm(await box.putProgram('pleach', ''))
  let page = await desktop.open()
  await expect(page.getByRole('heading', { name: 'Welcome to Pleach' })).toBeVisible()
  await desktop.pleach('--ssh', 'box', '-C', '../project')
  await expect(page.getByRole('dialog')).toContainText('box has no Pleach')
  await inspectScreen(desktop, 'remote-offer')
  await page.getByRole('button', { name: 'Install and connect' }).click()
  await expect(composerOf(page)).toBeVisible({ timeout: 120_000 })
  await expect(page.getByRole('dialog')).toBeHidden()
  // What is still loading would stay so for as long as the cut.
  await expect(page.locator('.state.loading')).toHaveCount(0)

  box.loseAnswers()
  await send(page, '!echo first >> runs')
  await expect.poll(() => box.exists('runs')).toBe(true)
  box.goDown()
  await send(page, '!echo second >> runs; until [ -e ../go ]; do sleep 0.1; done; echo "o""ver"; touch ../ended')
  await expect(page.getByRole('status').filter({ hasText: 'Reconnecting to box' })).toContainText('2 messages')
  await expect(page.getByText('Out of reach')).toBeVisible()
  await inspectScreen(desktop, 'remote-cut')
  box.comeBack()
  await expect.poll(() => box.read('runs')).toBe('first\nsecond\n')
  await expect(page.getByText('Reconnecting to box')).toBeHidden()

  const { logins } = box
  await desktop.app.evaluate(({ powerMonitor }) => powerMonitor.emit('resume'))
  await expect.poll(() => box.logins).toBe(logins + 1)

  const { branch } = await box.api.sessions.locate({ directory: box.directory })
  const draft = () => box.api.branches.draft({ branchId: branch.id })
  await composerOf(page).fill('Saved there')
  await expect.poll(draft).toMatchObject({ text: 'Saved there', returned: [] })
  box.goDown()
  await composerOf(page).fill('Typed with no connection')
  await desktop.quit()
  await box.write('../go', '')
  await expect.poll(() => box.exists(join(box.beside, 'ended'))).toBe(true)
  box.comeBack()

  page = await desktop.open()
  await expect(composerOf(page)).toHaveValue('Typed with no connection')
  await expect(page.getByText('over', { exact: true }).first()).toBeVisible()
  await expect.poll(draft).toMatchObject({ text: 'Typed with no connection', returned: [] })
  expect(await box.read('runs')).toBe('first\nsecond\n')

  // As `pleach --ssh box` starts it.
  await desktop.quit()
  const request: ConnectRequest = { route: { kind: 'ssh', target: 'box', sendEnv: [] }, directory: null }
  desktop.appCommand.push(`--${connectSwitch}=${encodeURIComponent(JSON.stringify(request))}`)
  await expect((await desktop.open()).getByRole('option', { name: `Open ${box.userHome}` })).toBeVisible()
})

test("a prefix's machine has its own agents, servers and history, and outlasts a kill of its host", async ({
  desktop,
  box,
  model,
}) => {
  await box.setProfile(model.env)
  await box.repo()
  await desktop.repo()
  await box.putProgram('pleach', `exec node ${quoteWord(join(built, 'cli.js'))} "$@"`)
  await box.git('config', 'user.name', 'Committer')
  await box.git('config', 'user.email', 'committer@example.invalid')
  const history = new ScriptedHistory(join(box.userHome, 'scripted-agent'))
  const updates = [said('user', 'Add a cart'), said('agent', 'Added.')]
  history.keep({
    sessionId: 'cart',
    cwd: box.directory,
    title: 'Far cart',
    updatedAt: new Date().toISOString(),
    updates,
  })
  await box.write(
    openHome(box.env).settings,
    JSON.stringify({ approve: 'edits', agents: { far: { command: [...program, '--history'] } } }),
  )
  desktop.env.CHOSEN = 'sent'
  const page = await openProject(desktop)
  const dialog = page.getByRole('dialog')
  const machine = page.getByRole('region', { name: 'Machine box' })

  // The script lies where the command was typed, which is not where the window started.
  await desktop.write('enter.sh', 'exec ssh "$@"\n')
  const via = ['--via', 'sh enter.sh box']
  await desktop.pleach(...via, '--send-env', 'CHOSEN', '-C', '~/../project')
  await expect(page.getByTitle('This session runs on box')).toBeVisible({ timeout: 120_000 })
  await desktop.open(desktop.directory)
  await expect(page.getByTitle('This session runs on box')).toBeHidden()
  await machine.getByRole('button', { name: 'project', exact: true }).first().click({ button: 'right' })
  await page.getByRole('menuitem', { name: 'Continue a conversation…' }).click()
  await expect(dialog.getByRole('option')).toContainText('Far cart')
  await page.keyboard.press('Escape')

  await desktop.pleach(...via, '-C', '../project')
  await expect(page.getByTitle('This session runs on box')).toBeVisible()
  const first = '!echo $CHOSEN > a.txt'
  await send(page, first)
  await expect.poll(() => box.read('a.txt').catch(String)).toBe('sent\n')
  await send(page, '!touch broken')
  await expect(page.getByRole('button', { name: 'Revert', exact: true })).toHaveCount(2)
  await chooseAction(turnOf(page, first), 'Rewind to here…')
  await confirmRewind(page)
  expect(await box.exists('broken')).toBe(false)
  await desktop.clickMenu('undo')
  await expect.poll(() => box.exists('broken')).toBe(true)

  await desktop.clickMenu('blame')
  await page.getByRole('option', { name: 'a.txt' }).click()
  await dialog.getByText('sent', { exact: true }).click()
  await expect(dialog.getByRole('blockquote')).toContainText('echo $CHOSEN')
  await page.keyboard.press('Escape')
  await desktop.clickMenu('ship')
  await dialog.getByLabel('Commit message').fill('Add two files')
  await dialog.getByRole('button', { name: 'Commit 2 files' }).click()
  await expect.poll(() => box.git('log', '-1', '--format=%s')).toContain('Add two files')
  await page.keyboard.press('Escape')

  await desktop.clickMenu('settings')
  await page.getByRole('tab', { name: 'MCP servers' }).click()
  await page.getByRole('textbox', { name: 'Server name' }).fill('notes')
  await page.getByRole('textbox', { name: 'Server command or address' }).fill('false')
  await page.getByRole('button', { name: 'Add', exact: true }).click()
  await page.getByRole('switch', { name: 'Use notes' }).click()
  await expect(page.getByRole('switch', { name: 'Use notes' })).not.toBeChecked()
  await inspectScreen(desktop, 'remote-mcp')
  expect(await box.read(openHome(box.env).settings)).toContain('notes')
  expect(await desktop.exists(openHome(desktop.env).settings)).toBe(false)
  await page.keyboard.press('Escape')

  await chooseAction(turnOf(page, first), 'Fork from here')
  await expect(page.getByRole('button', { name: /^Branch: fork/ })).toBeVisible()
  const question = ['ask_user', { question: 'Which colour?', choices: ['Red', 'Blue'] }] as const
  const painter = { label: 'painter', prompt: script(['shell', { command: 'touch b.txt' }]) }
  await send(page, script(question, ['spawn_agent', painter], ['shell', { command: 'sleep 600' }]))
  await desktop.open(desktop.directory)
  await desktop.clickMenu('inbox')
  await expect(dialog).toContainText('Which colour?')
  await inspectScreen(desktop, 'remote-question')
  await dialog.getByRole('button', { name: 'Blue' }).click()
  await expect(dialog).toContainText('touch b.txt')
  await dialog.getByRole('button', { name: 'Allow', exact: true }).click()
  await expect(dialog).toContainText('sleep 600')
  await dialog
    .getByText(/^fork.* · /)
    .first()
    .click()
  await expect(page.getByRole('article', { name: 'Sub-agent painter' })).toBeVisible()

  await page.getByRole('button', { name: 'Terminal', exact: true }).click()
  await expect(page.getByRole('textbox', { name: 'Terminal input' })).toBeFocused()
  await composerOf(page).fill('Typed before the kill')
  const { pid } = readAddress(openHome(box.env))!
  process.kill(pid, 'SIGKILL')
  await expect.poll(() => readAddress(openHome(box.env))?.pid).not.toBe(pid)
  await expect(page.getByText('Reconnecting to box')).toBeHidden()
  await expect(page.getByText('The shell ended with its host.')).toBeVisible()
  await expect(composerOf(page)).toHaveValue('Typed before the kill')
  await inspectScreen(desktop, 'remote-killed')
  await send(page, `!touch ${box.userHome}/alive`)
  await expect.poll(() => box.exists(join(box.userHome, 'alive'))).toBe(true)
})
