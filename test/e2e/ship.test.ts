import { join } from 'node:path'
import type { Locator, Page } from 'playwright'
import { isRunning } from '../support/processes.ts'
import { hostOf, inspectScreen, openProject, resize } from '../support/screens.ts'
import { expect, test, type TestDesktop } from '../support/window.ts'
import { commitIn, gateIn, writeScript } from '../worktrees/worktree-steps.ts'
import { openHistory, openScene } from './scene.ts'

async function repositoryWithRemote(desktop: TestDesktop): Promise<string> {
  const remote = join(desktop.directory, '../remote.git')
  await desktop.write('a.txt', 'a\n')
  await desktop.repo()
  await desktop.git('config', 'user.name', 'Committer')
  await desktop.git('config', 'user.email', 'committer@example.invalid')
  await desktop.git('init', '-q', '--bare', remote)
  await desktop.git('remote', 'add', 'origin', remote)
  return remote
}

test.beforeEach(async ({ desktop }) => {
  // The real gh would reach GitHub. This one records how it was called.
  const bin = join(desktop.root, 'bin')
  await writeScript(
    desktop,
    join(bin, 'gh'),
    `echo "$@" > '${bin}/call'; cat > /dev/null; echo https://example.invalid/pull/1`,
  )
})

async function openShip(page: Page): Promise<Locator> {
  await page.getByRole('button', { name: 'Ship', exact: true }).click()
  return page.getByRole('dialog', { name: 'Commit and ship' })
}

test("chosen files are committed under the user's identity and hooks, then pushed", async ({ desktop }) => {
  const remote = await repositoryWithRemote(desktop)
  await writeScript(
    desktop,
    '.git/hooks/commit-msg',
    'grep -q ^Add "$1" || { printf "Start with a \\033[31mverb\\033[0m" >&2; exit 1; }\n',
  )
  for (const name of ['wanted.txt', 'scratch.txt']) await desktop.write(name, '')
  const page = await openProject(desktop)

  const ship = await openShip(page)
  await expect(ship.getByLabel('Commit message')).toBeFocused()
  await ship.getByLabel('Commit scratch.txt').uncheck()
  await ship.getByRole('button', { name: 'Suggest a message' }).click()
  await expect(ship.getByLabel('Commit message')).toHaveValue('Done.')
  await ship.getByRole('button', { name: 'Commit 1 file' }).click()
  await expect(ship.getByRole('alert')).toContainText('Start with a verb')

  await ship.getByLabel('Commit message').fill('Add the wanted file')
  await page.keyboard.press('ControlOrMeta+Enter')
  await expect(ship).toContainText('0 of 1 changed file')
  await page.keyboard.press('Escape')
  await openShip(page)
  await expect(ship.getByLabel('Commit scratch.txt')).not.toBeChecked()
  await ship.getByRole('button', { name: 'Push' }).click()
  await expect(ship.getByRole('status')).toContainText('Pushed')
  await expect(ship.getByRole('status')).toBeFocused()
  expect(await desktop.git('-C', remote, 'log', '--format=%an: %s', 'main')).toBe(
    'Committer: Add the wanted file\nTest: start',
  )
  expect(await desktop.git('status', '--porcelain')).toBe('?? scratch.txt')

  await page.keyboard.press('ControlOrMeta+n')
  await expect(ship).toBeHidden()
  await page.keyboard.press('ControlOrMeta+Shift+A')
  await expect(page.getByRole('dialog', { name: 'Spawn a sub-agent' })).toBeVisible()
  await page.keyboard.press('ControlOrMeta+n')
  await expect(page.getByRole('dialog')).toBeHidden()
})

test('merged branches get a commit each, and the rest a last one', async ({ desktop }) => {
  await repositoryWithRemote(desktop)
  const { page, api, mainId, spawn } = await openScene(desktop)
  const red = await spawn('red', '!echo red >>a.txt; git commit -qam "Add red" -m "It was missing."')
  const blue = await spawn('blue', '!echo blue >blue.txt')
  await api.operations.merge({ into: mainId, branches: [red.branchId, blue.branchId] })
  await desktop.write('own.txt', '')

  const ship = await openShip(page)
  await ship.getByLabel('One commit for each merged branch (2)').check()
  await expect(ship.getByLabel('Commit message: red')).toHaveValue('Add red\n\nIt was missing.')
  await ship.getByLabel('Commit message: blue').fill('Add blue')
  await inspectScreen(desktop, 'ship-merged-branches')
  await ship.getByRole('button', { name: 'Make 2 commits' }).click()
  await expect(ship).toContainText('1 of 1 changed file')
  await ship.getByLabel('Commit message').fill('Add my own')
  await ship.getByRole('button', { name: 'Commit 1 file' }).click()
  await expect(ship).toContainText('Everything is committed')
  expect(await desktop.git('log', '--format=%s')).toBe('Add my own\nAdd blue\nAdd red\nstart')
})

test('a worktree of develop is renamed, updated, offered as a pull request, landed, pushed and reset', async ({
  desktop,
}) => {
  const remote = await repositoryWithRemote(desktop)
  await desktop.git('switch', '-q', '-c', 'develop')
  const { directory } = await desktop.pleach('worktree', 'create', '--name', 'feature')
  await desktop.write(join(directory, 'feature.txt'), 'feature\n')
  await commitIn(desktop, desktop.directory, { 'base.txt': 'base\n' }, 'Base')
  await desktop.git('switch', '-q', 'main')
  const page = await desktop.open(directory)

  const ship = await openShip(page)
  await ship.getByRole('button', { name: 'Rename…' }).click()
  await page.keyboard.type('add-feature')
  await page.keyboard.press('Enter')
  await expect(ship).toContainText('On add-feature')
  await ship.getByLabel('Commit message').fill('Add the feature')
  await ship.getByRole('button', { name: 'Commit 1 file' }).click()
  await expect(ship).toContainText('1 commit behind')
  await ship.getByRole('button', { name: 'Update' }).click()
  await expect(ship).toContainText('Up to date')
  expect(await desktop.read(join(directory, 'base.txt'))).toBe('base\n')

  await ship.getByRole('button', { name: 'Write…' }).click()
  await ship.getByLabel('Pull request title').fill('A feature')
  await inspectScreen(desktop, 'ship-pull-request')
  await ship.getByRole('button', { name: 'Open pull request' }).click()
  await expect(ship.getByRole('status')).toContainText('https://example.invalid/pull/1')
  expect(await desktop.read(join(desktop.root, 'bin/call'))).toContain('--base=develop --title=A feature')

  await expect(ship).toContainText('Land on develop')
  await desktop.git('-C', directory, 'commit', '-q', '--allow-empty', '-m', 'Unseen')
  await ship.getByRole('button', { name: 'Squash' }).click()
  await expect(ship.getByRole('alert')).toContainText('add-feature has moved')
  await expect(ship).toContainText('3 commits ahead')
  await ship.getByRole('button', { name: 'Squash' }).click()
  await expect(ship).toContainText('Push develop to origin')
  await inspectScreen(desktop, 'ship-landed')
  await ship.getByRole('button', { name: 'Undo' }).click()
  await expect(ship.getByRole('status')).toContainText('Undid: Landed add-feature on develop')
  await expect(ship).toContainText('3 commits ahead')
  expect(await desktop.git('log', '--format=%s', 'develop')).toBe('Base\nstart')
  await page.keyboard.press('Escape')
  await openHistory(page)
  await page.getByRole('button', { name: 'Redo Landed add-feature on develop' }).click()
  const undo = page.getByRole('button', { name: 'Undo Landed add-feature on develop' })
  await expect(undo).toBeVisible()
  await openShip(page)
  await ship.getByRole('button', { name: 'Push' }).click()
  await expect(ship.getByRole('status')).toContainText('Pushed develop')
  expect(await desktop.git('-C', remote, 'log', '--format=%s', 'develop')).toBe('Add the feature\nBase\nstart')
  expect(await desktop.git('log', '--format=%s', 'main')).toBe('start')

  await page.keyboard.press('Escape')
  await undo.click()
  await expect(page.getByText('it has been pushed to origin/develop')).toBeVisible()
  await inspectScreen(desktop, 'ship-undo-refused')
  const sidebar = page.getByRole('navigation')
  await sidebar.locator('.side-fold').click()
  await sidebar
    .getByRole('button', { name: /^feature/ })
    .first()
    .click({ button: 'right' })
  await page.getByRole('menuitem', { name: 'Reset' }).click()
  await expect(page.getByRole('dialog')).toContainText('It returns to develop')
})

test('each conflict of an update waits for a choice, a slow commit is cancelled, and the branch lands by a merge', async ({
  desktop,
}) => {
  await repositoryWithRemote(desktop)
  await commitIn(desktop, desktop.directory, { 'gone.txt': 'old\n', 'logo.png': '\0old' }, 'Shared')
  const { directory } = await desktop.pleach(
    'worktree',
    'create',
    '--name',
    'move every price calculation into one module',
  )
  const long = 'packages/storefront/src/checkout/pricing/rounding/round-half-to-even-before-tax.ts'
  await commitIn(desktop, directory, { 'a.txt': 'ours\n', 'gone.txt': 'ours\n', 'logo.png': '\0ours' }, 'Ours')
  await desktop.git('rm', '-q', 'gone.txt')
  await commitIn(desktop, desktop.directory, { 'a.txt': 'theirs\n', 'logo.png': '\0theirs', [long]: 'new\n' }, 'Theirs')
  await desktop.write(join(directory, 'feature.txt'), 'feature\n')
  const page = await desktop.open(directory)
  await resize(desktop, 900, 600)
  const ship = await openShip(page)

  await ship.getByRole('button', { name: 'Update' }).click()
  await expect(ship.getByRole('status')).toContainText('conflicts in a.txt')
  await expect(ship.getByRole('button', { name: 'Merge', exact: true })).toBeDisabled()
  await expect(ship.getByLabel('Commit a.txt')).toBeDisabled()
  await expect(ship.getByLabel('Commit feature.txt')).toBeEnabled()
  await expect(ship.getByLabel('Commit message')).toHaveValue(/^Merge branch 'main' into pleach\//)
  await inspectScreen(desktop, 'ship-conflict')
  await ship.getByRole('button', { name: 'Abort' }).click()
  await expect(ship.getByRole('status')).toContainText('as it was before the update')
  await expect(ship).toContainText('1 of 1 changed file')
  expect(await desktop.read(join(directory, 'a.txt'))).toBe('ours\n')

  await ship.getByRole('button', { name: 'Update' }).click()
  const commit = ship.getByRole('button', { name: 'Commit the merge' })
  const choices = { 'a.txt': /^pleach\/move/, 'gone.txt': 'Delete, as in main', 'logo.png': 'main' }
  for (const [index, [path, name]] of Object.entries(choices).entries()) {
    await expect(ship).toContainText(new RegExp(`${3 - index} conflicts? to decide`))
    await expect(commit).toBeDisabled()
    await ship.getByLabel(`Choice for ${path}`).getByRole('radio', { name, exact: true }).click()
  }
  await ship.getByLabel('Commit feature.txt').uncheck()
  await commit.click()
  await expect(ship).toContainText('Up to date')
  await ship.getByLabel('Commit feature.txt').check()

  await commitIn(desktop, desktop.directory, { 'later.txt': 'later\n' }, 'Later')
  const hook = gateIn(desktop, 'hook')
  await writeScript(desktop, join(desktop.directory, '.git/hooks/pre-commit'), hook.command)
  await desktop.write(join(directory, 'a.txt'), 'a\n')
  await page.evaluate(() => dispatchEvent(new Event('focus')))
  await ship.getByLabel('Commit message').fill('Add the feature')
  await ship.getByRole('button', { name: 'Commit 2 files' }).click()
  await expect.poll(hook.isReached).toBe(true)
  // The step outlives its dialog.
  await ship.getByRole('button', { name: 'Close' }).click()
  await openShip(page)
  await expect(ship).toContainText('Committing…')
  await inspectScreen(desktop, 'ship-committing')
  await ship.getByRole('button', { name: 'Cancel' }).click()
  await expect(ship.getByRole('status')).toContainText('Cancelled')
  await expect.poll(async () => isRunning(await hook.pid())).toBe(false)
  await expect
    .poll(() => desktop.git('-C', directory, '--no-optional-locks', 'status', '--short'))
    .toBe(' M a.txt\n?? feature.txt')

  await hook.open()
  await ship.getByRole('button', { name: 'Commit 2 files' }).click()
  await expect(ship.getByRole('status')).toContainText('Add the feature')
  await ship.getByRole('button', { name: 'Merge', exact: true }).click()
  await expect(ship.getByRole('status')).toContainText('Landed')
  expect(await desktop.git('log', '-1', '--merges', '--format=%an: %s')).toMatch(
    /^Committer: Merge branch 'pleach\/move-.*' into main$/,
  )
  expect([await desktop.read('a.txt'), await desktop.read('logo.png')]).toEqual(['a\n', '\0theirs'])
  expect([await desktop.exists('feature.txt'), await desktop.exists('gone.txt')]).toEqual([true, false])
})

test('a mistyped start command is corrected in the log', async ({ desktop }) => {
  await desktop.repo()
  await openProject(desktop)
  const api = hostOf(desktop)
  const { id: projectId } = (await api.projects.open({ directory: desktop.directory })).project
  const { directory } = await api.worktrees.create({ projectId, startCommand: 'tuoch started' })
  const page = await desktop.open(directory)
  const log = page.getByRole('dialog')
  await expect(page.getByText('Its set-up failed')).toBeVisible()
  await page.getByRole('button', { name: 'Show log' }).click()
  await expect(log.getByLabel('Start command')).toHaveValue('tuoch started')
  await inspectScreen(desktop, 'worktree-start-command')
  await log.getByLabel('Start command').fill('touch started')
  await page.keyboard.press('Enter')
  await expect.poll(() => api.worktrees.list({ projectId })).toMatchObject([{ setup: 'done' }])
  expect(await desktop.exists(join(directory, 'started'))).toBe(true)
})
