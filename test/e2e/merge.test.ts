import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { script, textOf } from '../support/model.ts'
import { isRunning } from '../support/processes.ts'
import { askAboutCommands, hostOf, inspectScreen } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'
import {
  branchTip,
  chooseFromMenu,
  commitCard,
  dragToMerge,
  graphOf,
  holdOver,
  setCheckCommand,
  showView,
  toastOf,
} from './graph-gestures.ts'
import { openWithSubAgents, poem, writes } from './sub-agents.ts'

test('several selected branches merge as one commit with edited context, and one Undo takes it back', async ({
  desktop,
  model,
}) => {
  const page = await openWithSubAgents(desktop, { red: writes('red.txt', 'red\n'), blue: writes('blue.txt', 'blue\n') })

  await expect(await holdOver(page, 'red', 'main')).toContainText('Clean · 1 file')
  await page.keyboard.press('Escape')
  await page.mouse.up()
  await expect(page.getByRole('dialog')).toHaveCount(0)

  await branchTip(page, 'red').click({ modifiers: ['Shift'] })
  await branchTip(page, 'blue').click({ modifiers: ['Shift'] })
  const preview = await dragToMerge(page, 'blue', 'main', 'Clean · 2 files')
  await preview.getByRole('button', { name: 'Context to carry' }).click()
  await expect(preview.getByLabel('Context from red')).toHaveValue(/red\.txt/)
  await preview.getByLabel('Context from red').fill('Red chose the colour of bricks.')
  expect(await desktop.exists('red.txt')).toBe(false)
  await preview.getByRole('button', { name: 'Merge', exact: true }).click()

  const toast = toastOf(page, 'Merged red, blue into main')
  await toast.hover()
  expect(await desktop.read('red.txt')).toBe('red\n')
  expect((await desktop.pleach('log'))[0].parentIds).toHaveLength(3)
  expect(textOf(model.requests.at(-1)?.messages.at(-1))).toContain('the colour of bricks')

  await toast.getByRole('button', { name: 'Undo' }).click()
  await expect(commitCard(page, /^Merged red, blue into main, Reverted/)).toBeVisible()
  expect([await desktop.exists('red.txt'), await desktop.exists('blue.txt')]).toEqual([false, false])
})

test('conflicts are resolved by hunk, by hand and by file, and nothing is written before all are', async ({
  desktop,
}) => {
  const red = [writes('poem.txt', poem('red', 'red')), writes('notes.txt', 'red\n'), "printf 'r\\0' > logo.bin"].join(
    ';',
  )
  const page = await openWithSubAgents(desktop, { red }, async () => {
    await desktop.write('poem.txt', poem('mine', 'mine'))
    await desktop.write('notes.txt', 'mine\n')
    await desktop.write('logo.bin', 'm\0')
  })
  await expect(graphOf(page).getByRole('note', { name: /Conflicts with main in .*poem\.txt/ })).toBeVisible()

  const preview = await dragToMerge(page, 'red', 'main', '3 conflicts')
  const merge = preview.getByRole('button', { name: 'Merge', exact: true })
  await preview.getByRole('button', { name: 'poem.txt' }).click()
  await preview.getByLabel('Hunk 1 of 2').getByText('Take right').click()
  await expect(preview).toContainText('0 of 3 conflicts resolved')
  await preview.getByLabel('Hunk 2 of 2').getByText('Both').click()

  await preview.getByRole('button', { name: 'notes.txt' }).click()
  await preview.getByRole('button', { name: 'Edit by hand' }).click()
  await expect(preview.getByLabel('Contents of notes.txt')).toHaveValue(/^<<<<<<< /)
  await expect(preview).toContainText('1 of 3 conflicts resolved')
  await preview.getByLabel('Contents of notes.txt').fill('ours\n')
  await preview.getByRole('radio', { name: 'Keep', exact: true }).click()
  await page.getByRole('dialog', { name: 'Discard this resolution?' }).getByRole('button', { name: 'Cancel' }).click()
  await expect(merge).toBeDisabled()

  await preview.getByRole('button', { name: 'logo.bin' }).click()
  await expect(preview.getByText('Binary file', { exact: true })).toHaveCount(2)
  await preview.getByRole('radio', { name: 'Take', exact: true }).click()
  expect(await desktop.read('poem.txt')).toBe(poem('mine', 'mine'))
  await merge.click()

  const read = (): Promise<string[]> =>
    Promise.all(['poem.txt', 'notes.txt', 'logo.bin'].map((path) => desktop.read(path)))
  await toastOf(page, 'Merged red').hover()
  expect(await read()).toEqual([poem('red', 'mine\nred'), 'ours\n', 'r\0'])
  await toastOf(page, 'Merged red').getByRole('button', { name: 'Undo' }).click()
  await expect.poll(read).toEqual([poem('mine', 'mine'), 'mine\n', 'm\0'])
})

test('a choice made in the preview does not overwrite an edit saved after it', async ({ desktop }) => {
  const page = await openWithSubAgents(desktop, { red: writes('poem.txt', poem('red', '10')) }, () =>
    desktop.write('poem.txt', poem('mine', '10')),
  )
  const preview = await dragToMerge(page, 'red', 'main', '1 conflict')
  await preview.getByRole('radio', { name: 'Take', exact: true }).click()
  await desktop.write('poem.txt', poem('newer', '10'))
  await preview.getByRole('button', { name: 'Merge', exact: true }).click()

  await expect(preview).toContainText('0 of 1 conflict resolved')
  await expect(preview.getByRole('alert')).toContainText('nothing was written')
  await expect(preview.getByText('newer')).toBeVisible()
  await inspectScreen(desktop, 'merge-renewed')
  expect(await desktop.read('poem.txt')).toBe(poem('newer', '10'))
})

test('the preview of a running sub-agent follows its work, and says so', async ({ desktop }) => {
  const page = await openWithSubAgents(desktop, {})
  const api = hostOf(desktop)
  const branchId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  const prompt = `!touch one "${desktop.directory}/../begun"; until [ -f "${desktop.directory}/../go" ]; do sleep 0.05; done; touch two; rm poem.txt`
  await api.turns.spawn({ branchId, label: 'red', prompt })
  await expect.poll(() => desktop.exists('../begun')).toBe(true)
  const preview = await dragToMerge(page, 'red', 'main', 'Clean')
  await expect(preview).toContainText('1 file to change')
  await expect(preview.getByRole('alert')).toHaveCount(0)

  await desktop.write('../go', '')
  await expect(preview).toContainText('3 files to change')
  await expect(preview.getByRole('alert')).toContainText('The preview is renewed')
  expect(await desktop.exists('one')).toBe(false)
})

test('a rewind does not take back more than its preview showed', async ({ desktop }) => {
  await desktop.pleach('exec', '--', 'touch', 'first')
  await desktop.pleach('exec', '--', 'touch', 'second', 'third')
  await rm(join(desktop.directory, 'third'))
  const page = await desktop.open(desktop.directory)
  await showView(page, 'Graph')
  await chooseFromMenu(commitCard(page, 'touch first'), 'Rewind')
  const preview = page.getByRole('dialog', { name: 'Rewind' })
  const rewind = preview.getByRole('button', { name: 'Rewind', exact: true })
  await expect(preview).toContainText('1 file to change')
  await desktop.write('third', '')
  await rewind.click()

  await expect(preview.getByRole('alert')).toContainText('nothing was written')
  await expect(preview).toContainText('2 files to change')
  expect(await desktop.exists('second')).toBe(true)
  await rewind.click()
  await expect(preview).toBeHidden()
  expect([await desktop.exists('second'), await desktop.exists('third')]).toEqual([false, false])
})

test('keeping one attempt of a Best of N discards the others, and one Undo brings them back', async ({ desktop }) => {
  const page = await openWithSubAgents(desktop, {})
  const api = hostOf(desktop)
  const { session, branch } = await api.sessions.locate({ directory: desktop.directory })
  const attempts = await api.turns.bestOf({ branchId: branch.id, prompt: '!touch tried', attempts: [{}, {}, {}] })
  await Promise.all(attempts.map((attempt) => api.turns.wait(attempt)))
  const statuses = async (): Promise<string[]> =>
    (await api.sessions.get({ sessionId: session.id })).branches
      .filter(({ groupId }) => groupId)
      .map(({ status }) => status)

  await showView(page, 'Chat')
  await page.getByRole('button', { name: 'Compare attempts' }).click()
  const keep = page.getByRole('dialog', { name: 'Best of 3' }).getByRole('button', { name: 'Keep this one' })
  await keep.nth(1).click()
  const toast = toastOf(page, 'discarded 2 other attempts')
  await toast.hover()
  expect(await statuses()).toEqual(['discarded', 'done', 'discarded'])
  await inspectScreen(desktop, 'best-of-kept')
  await toast.getByRole('button', { name: 'Undo' }).click()
  await expect.poll(statuses).toEqual(['done', 'done', 'done'])
})

test('an agent resolves a conflict away from the folder, and the check runs on the result', async ({ desktop }) => {
  await askAboutCommands(desktop)
  // The resolver is told what the branch did, which is how this script reaches its prompt.
  const resolves = script(['shell', { command: writes('poem.txt', poem('agreed', '10')) }], 'Kept both intents.')
  await desktop.write('resolver.txt', `Wrote the poem.\n${resolves}\n`)
  const red = `${writes('poem.txt', poem('red', '10'))}; cat resolver.txt`
  const page = await openWithSubAgents(desktop, { red }, () => desktop.write('poem.txt', poem('mine', '10')))
  await setCheckCommand(page, 'grep agreed poem.txt')

  const preview = await dragToMerge(page, 'red', 'main', '1 conflict')
  await preview.getByRole('button', { name: 'Resolve with an agent' }).click()
  await preview.getByRole('button', { name: 'Allow', exact: true }).click()
  await expect(preview).toContainText('1 of 1 conflict resolved')
  await preview.getByRole('button', { name: 'Run check' }).click()
  await expect(preview.getByRole('button', { name: 'Check Passed' })).toBeVisible()
  expect(await desktop.read('poem.txt')).toBe(poem('mine', '10'))

  await preview.getByRole('button', { name: 'Merge', exact: true }).click()
  await expect.poll(() => desktop.read('poem.txt')).toBe(poem('agreed', '10'))
})

test('a check that hangs can be stopped, and its process ends', async ({ desktop }) => {
  const page = await openWithSubAgents(desktop, { red: writes('red.txt', 'red\n') })
  await setCheckCommand(page, `echo $$ > "${desktop.directory}/../pid"; sleep 600`)
  const preview = await dragToMerge(page, 'red', 'main', 'Clean')
  // A finished sub-agent is checked by itself, and the merge has its files.
  await expect.poll(() => desktop.exists('../pid')).toBe(true)
  await preview.getByRole('button', { name: 'Stop check' }).click()
  await expect(preview.getByRole('button', { name: 'Check Not run' })).toBeVisible()
  await expect.poll(async () => isRunning(Number(await desktop.read('../pid')))).toBe(false)
})

test('the keyboard merges the files alone, and the menu the context alone', async ({ desktop }) => {
  const page = await openWithSubAgents(desktop, { red: writes('red.txt', 'red\n'), blue: writes('blue.txt', 'blue\n') })
  await branchTip(page, 'main').focus()
  for (const key of ['ArrowRight', 'End']) await page.keyboard.press(key)
  await expect(branchTip(page, 'red')).toBeFocused()
  await page.keyboard.press('Space')
  await expect(page.getByText('1 branch selected')).toBeVisible()
  await page.keyboard.press('m')
  const preview = page.getByRole('dialog', { name: /^Merge / })
  await preview.getByRole('radio', { name: 'Files only' }).press('Enter')
  await expect(preview).toContainText('1 file to change')
  await preview.getByRole('button', { name: 'Merge', exact: true }).press('Enter')
  await expect(preview).toBeHidden()

  await chooseFromMenu(branchTip(page, 'blue'), 'Merge branch')
  await preview.getByRole('radio', { name: 'Context only' }).click()
  await preview.getByRole('button', { name: 'Merge', exact: true }).click()
  await commitCard(page, /^Merged blue/).click()
  expect([await desktop.exists('red.txt'), await desktop.exists('blue.txt')]).toEqual([true, false])

  const details = page.getByRole('region', { name: 'Details' })
  await details.getByRole('radio', { name: 'Model input' }).click()
  await details.locator('summary', { hasText: 'User' }).last().click()
  await expect(details.locator('pre')).toContainText('blue.txt')
  await expect(details.locator('pre')).not.toContainText('red.txt')
})

test('the preview shows a rename, brings an ignored file once it is ticked, and regenerates a lock file', async ({
  desktop,
}) => {
  await desktop.write('.gitignore', '.env\n')
  await desktop.write('.env', 'A=1\n')
  await desktop.write('.npmrc', 'offline=true\nupdate-notifier=false\n')
  await desktop.write('package.json', '{\n  "name": "shop"\n}\n')
  await desktop.write('package-lock.json', '{\n  "name": "shop"\n}\n')
  for (const name of ['left', 'right']) await desktop.write(`${name}/package.json`, `{ "name": "${name}" }`)
  const install = 'npm install --package-lock-only --no-audit'
  const red = `${install} ./left; echo KEY=2 >>.env; mv poem.txt verse.txt; echo 11 >>verse.txt`
  const page = await openWithSubAgents(desktop, { red, blue: `${install} ./right` })
  await desktop.clickMenu('merge')
  const preview = page.getByRole('dialog', { name: /^Merge / })
  await preview.getByRole('button', { name: 'renamed verse.txt' }).click()
  await expect(preview).toContainText('Renamed from poem.txt')
  await expect(preview.locator('[data-line][data-line-type="change-addition"]')).toHaveText(['11'])
  await preview.getByRole('checkbox', { name: 'Bring .env' }).check()

  await preview.getByRole('button', { name: 'package-lock.json' }).click()
  await inspectScreen(desktop, 'merge-lock-file')
  await preview.getByRole('button', { name: 'Regenerate with npm' }).click()
  await expect(preview).toContainText('Resolved by npm')
  await preview.getByRole('button', { name: 'Merge', exact: true }).click()
  await expect(toastOf(page, 'Merged red')).toBeVisible()
  expect(await desktop.read('.env')).toBe('A=1\nKEY=2\n')
  expect(await desktop.read('package-lock.json')).toMatch(/node_modules\/left[^]*node_modules\/right/)
})
