import { join } from 'node:path'
import type { Locator } from 'playwright'
import { composerOf, inspectScreen, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'
import { chooseFromMenu, commitCard, showView, toastOf } from './graph-gestures.ts'
import { chooseAction, confirmRewind, openHistory, openScene, switchTo, turnOf } from './scene.ts'

const buttonOf = (holder: Locator, name: string): Locator => holder.getByRole('button', { name, exact: true })

test('Redo, Revert and Undo in a fork change the fork alone, and each branch shows its own marks', async ({
  desktop,
}) => {
  await desktop.repo()
  const { page, api, run } = await openScene(desktop)
  const { sessionId } = await run('!touch one.txt')
  const [one, two] = [turnOf(page, '!touch one.txt'), turnOf(page, '!touch two.txt')]
  await buttonOf(one, 'Revert').click()
  await expect(buttonOf(one, 'Redo')).toBeVisible()
  await run('!touch two.txt')
  await chooseAction(two, 'Fork from here')
  await expect(page.getByRole('button', { name: 'Back to main' })).toBeVisible()
  const fork = (await api.sessions.get({ sessionId })).branches.find(({ kind }) => kind === 'fork')!
  const { directory } = (await api.projects.list()).workspaces.find(({ id }) => id === fork.workspaceId)!
  const inMainAndFork = (file: string) => Promise.all([desktop.exists(file), desktop.exists(join(directory, file))])

  await buttonOf(one, 'Redo').click()
  await expect(buttonOf(one, 'Revert')).toBeVisible()
  expect(await inMainAndFork('one.txt')).toEqual([false, true])

  await showView(page, 'Both')
  await chooseFromMenu(commitCard(page, 'touch two.txt, '), `Revert on ${fork.label}`)
  await expect(commitCard(page, 'touch two.txt, ')).toContainText(`Reverted on ${fork.label}`)
  expect(await inMainAndFork('two.txt')).toEqual([true, false])
  await switchTo(page, /^main/)
  await expect(buttonOf(one, 'Redo')).toBeVisible()
  await expect(buttonOf(two, 'Revert')).toBeVisible()
  await expect(commitCard(page, 'touch two.txt, ')).toContainText('Command')

  await run('!touch three.txt')
  await switchTo(page, new RegExp(`^${fork.label}`))
  await desktop.clickMenu('undo')
  await expect.poll(() => inMainAndFork('two.txt')).toEqual([true, true])
  expect(await desktop.exists('three.txt')).toBe(true)

  // A toast and an entry of History stay with the branch that they speak of.
  await switchTo(page, /^main/)
  await buttonOf(toastOf(page, 'Undid'), 'Redo').click()
  await expect.poll(() => inMainAndFork('two.txt')).toEqual([true, false])
  await switchTo(page, new RegExp(`^${fork.label}`))
  const entry = (await openHistory(page))
    .getByRole('listitem')
    .filter({ has: page.getByTitle('!touch one.txt', { exact: true }) })
  await expect(entry).toContainText('Turn, undone · main')
  await buttonOf(entry, 'Redo !touch one.txt').click()
  await expect.poll(() => inMainAndFork('one.txt')).toEqual([true, true])
})

test('a merge that a fork inherited is reverted in the fork alone', async ({ desktop }) => {
  await desktop.repo()
  const { page, api, mainId, run, spawn } = await openScene(desktop)
  await spawn('red', '!touch red.txt')
  const { id } = await api.operations.merge({ into: mainId, branches: ['red'], only: 'files' })
  const fork = await api.branches.fork({ commitId: id!, branchId: mainId, label: 'trial' })
  await switchTo(page, /^trial/)
  await buttonOf(page.getByRole('article', { name: /^Merged/ }), 'Revert').click()
  await expect.poll(() => desktop.exists(join(fork.directory, 'red.txt'))).toBe(false)
  expect((await run('!ls')).text).toContain('red.txt')
})

test('Undo in a session whose worktree was reset or removed takes back that, and not the last turn', async ({
  desktop,
}) => {
  await desktop.repo()
  const { page, api } = await openScene(desktop)
  await desktop.clickMenu('new-worktree-session')
  const worktreeOf = async () =>
    (await api.projects.list()).workspaces.find((each) => each.directory !== desktop.directory)
  await expect.poll(async () => (await worktreeOf())?.status).toBe('ready')
  const { directory, name } = (await worktreeOf())!
  const askedFrom = (await api.sessions.locate({ directory: desktop.directory })).workspaceId
  await expect(page.getByText(`What should change in ${name}?`)).toBeVisible()
  await send(page, '!touch work.txt')
  const turn = turnOf(page, '!touch work.txt')
  await expect(buttonOf(turn, 'Retry')).toBeVisible()

  for (const operation of ['reset', 'remove'] as const) {
    await api.worktrees[operation]({ directory, askedFrom, ...(operation === 'reset' && { wait: true }) })
    expect(await desktop.exists(join(directory, 'work.txt'))).toBe(false)
    await desktop.clickMenu('undo')
    await expect(toastOf(page, operation === 'reset' ? /reset/i : /remov/i)).toContainText('Redo')
    expect(await desktop.exists(join(directory, 'work.txt'))).toBe(true)
    await expect(buttonOf(turn, 'Revert')).toBeVisible()
  }
})

test('a revert on a set-aside branch leaves the live turn alone', async ({ desktop }) => {
  await desktop.repo()
  const { page, run } = await openScene(desktop)
  await run('!touch same.txt')
  const turn = turnOf(page, '!touch same.txt')
  await buttonOf(turn, 'Retry').click()
  await confirmRewind(page)
  await expect(page.getByRole('article')).toHaveCount(2)
  await expect(buttonOf(turn, 'Retry')).toBeVisible()

  await switchTo(page, /^(?!main|Merge)/)
  await expect(page.getByRole('article')).toHaveCount(1)
  await buttonOf(turn, 'Revert').click()
  await expect(buttonOf(turn, 'Redo')).toBeVisible()
  expect(await desktop.exists('same.txt')).toBe(true)
  await switchTo(page, /^main/)
  await expect(buttonOf(turn, 'Revert')).toBeVisible()
})

test('undoing a rewind sets aside what followed it, and History says so', async ({ desktop }) => {
  const { page, run } = await openScene(desktop)
  for (const name of ['first', 'old', 'third']) await run(`!touch ${name}.txt`)
  await buttonOf(turnOf(page, '!touch old.txt'), 'Edit message').click()
  await confirmRewind(page)
  await expect(composerOf(page)).toHaveValue('!touch old.txt')
  await send(page, '!touch new.txt')
  await expect(buttonOf(turnOf(page, '!touch new.txt'), 'Retry')).toBeVisible()
  const history = await openHistory(page)
  const entryOf = (title: string) =>
    history.getByRole('listitem').filter({ has: page.getByText(title, { exact: true }) })
  await expect(entryOf('!touch third.txt')).toContainText('Set aside')
  await expect(entryOf('!touch third.txt').getByRole('button', { name: /^(Undo|Redo)/ })).toHaveCount(0)
  await inspectScreen(desktop, 'history-set-aside')

  await history.getByRole('listitem').filter({ hasText: 'Rewound' }).hover()
  await history.getByRole('button', { name: /^Undo Rewound/ }).click()
  await expect(entryOf('!touch new.txt')).toContainText('Set aside')
  await expect(turnOf(page, '!touch new.txt')).toBeHidden()
  expect(await Promise.all(['old', 'third', 'new'].map((name) => desktop.exists(`${name}.txt`)))).toEqual([
    true,
    true,
    false,
  ])
  await buttonOf(turnOf(page, '!touch third.txt'), 'Revert').click()
  await expect.poll(() => desktop.exists('third.txt')).toBe(false)
})

test('a sub-agent’s card follows a rewind past its merge, and each undo of its discard', async ({ desktop }) => {
  await desktop.repo()
  const { page, api, mainId, run, spawn } = await openScene(desktop)
  await run('!touch first.txt')
  const { branchId } = await spawn('red', '!touch red.txt')
  await api.operations.merge({ into: mainId, branches: ['red'] })
  const red = page.getByRole('article', { name: 'Sub-agent red' })
  const status = red.locator('.card-head .badge')
  await expect(status).toHaveText('Merged')
  await chooseAction(turnOf(page, '!touch first.txt'), 'Rewind to here')
  await confirmRewind(page)
  await expect(status).toHaveText('Done')

  await buttonOf(red, 'Actions for red').click()
  await page.getByRole('menuitem', { name: 'Discard' }).click()
  await expect(status).toHaveText('Discarded')
  await buttonOf(toastOf(page, 'Discarded red'), 'Undo').click()
  await expect(status).toHaveText('Done')
  await buttonOf(toastOf(page, 'Undid: Discarded red'), 'Redo').click()
  await expect(toastOf(page, 'Redid')).toBeVisible()
  await expect(status).toHaveText('Discarded')
  await buttonOf(red, 'Restore').click()
  await expect(status).toHaveText('Done')
  await expect(toastOf(page, 'Restored red')).toBeVisible()
  const history = await openHistory(page)
  await expect(history.getByRole('listitem').nth(0)).toContainText('Restore · ')
  await expect(history.getByRole('listitem').nth(1)).toContainText('Discard, undone · ')
  await buttonOf(toastOf(page, 'Restored red'), 'Undo').click()
  await expect(status).toHaveText('Discarded')
  await buttonOf(red, 'Restore').click()
  await expect(status).toHaveText('Done')
  expect((await run('!ls', branchId)).text).toContain('red.txt')
})

test('the toast undoes a Redo, and a revert that has nothing to write says so and leaves no mark', async ({
  desktop,
}) => {
  const { page, run } = await openScene(desktop)
  await run('!echo turn > a.txt')
  const turn = turnOf(page, '!echo turn > a.txt')
  await buttonOf(turn, 'Revert').click()
  await buttonOf(turn, 'Redo').click()
  await expect(buttonOf(turn, 'Revert')).toBeVisible()
  await buttonOf(toastOf(page, /^(?!Reverted)/), 'Undo').click()
  await expect(buttonOf(turn, 'Redo')).toBeVisible()
  expect(await desktop.exists('a.txt')).toBe(false)
  await buttonOf(toastOf(page, /./), 'Redo').click()
  await expect(buttonOf(turn, 'Revert')).toBeVisible()

  await desktop.write('a.txt', 'by hand\n')
  await buttonOf(turn, 'Revert').click()
  const preview = page.getByRole('dialog', { name: /^Revert/ })
  await preview.getByRole('radio', { name: /^Keep/ }).first().click()
  await buttonOf(preview, 'Revert').click()
  await expect(toastOf(page, 'Nothing was changed')).toBeVisible()
  await expect(buttonOf(toastOf(page, 'Nothing was changed'), 'Undo')).toHaveCount(0)
  await expect(buttonOf(turn, 'Revert')).toBeVisible()
  expect(await desktop.read('a.txt')).toBe('by hand\n')
})

test('a sub-agent whose start command failed says so on its card, in its chat and in the graph', async ({
  desktop,
}) => {
  await desktop.repo()
  const { page, api, spawn } = await openScene(desktop)
  const projectId = (await api.projects.list()).projects[0]!.id
  const { settings } = await api.projects.settings({ projectId })
  await api.projects.saveSettings({ projectId, settings: { ...settings, startCommand: 'exit 3' } })
  await spawn('red', '!touch red.txt')
  const failure = 'Its set-up failed: "exit 3" exited with status 3'
  const red = page.getByRole('article', { name: 'Sub-agent red' })
  await expect(red.locator('.card-head .badge')).toHaveText('Failed')
  await expect(red.locator('.notice.danger')).toContainText(failure)
  await showView(page, 'Both')
  await expect(page.getByRole('note').filter({ hasText: failure })).toBeVisible()
  await inspectScreen(desktop, 'failed-start')
  await buttonOf(red, 'red').click()
  await expect(page.locator('.dock .notice.danger')).toContainText(failure)
})
