import { chmod } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { isRunning } from '../support/processes.ts'
import { inspectScreen, resize } from '../support/screens.ts'
import { expect, test, type TestDesktop } from '../support/window.ts'
import { commitIn, gateIn, writeScript } from '../worktrees/worktree-steps.ts'

async function repositoryWithRemote(desktop: TestDesktop): Promise<string> {
  const remote = join(desktop.root, 'remote.git')
  await desktop.write('a.txt', 'a\n')
  await desktop.repo()
  await desktop.git('config', 'user.name', 'Committer')
  await desktop.git('config', 'user.email', 'committer@example.invalid')
  await desktop.git('init', '-q', '--bare', remote)
  await desktop.git('remote', 'add', 'origin', remote)
  return remote
}

test("chosen files are committed under the user's identity and hooks, then pushed", async ({ desktop }) => {
  const remote = await repositoryWithRemote(desktop)
  await desktop.write(
    '.git/hooks/commit-msg',
    '#!/bin/sh\ngrep -q ^Add "$1" || { printf "Start with a \\033[31mverb\\033[0m" >&2; exit 1; }\n',
  )
  await chmod(join(desktop.directory, '.git/hooks/commit-msg'), 0o755)
  await desktop.pleach('exec', '--', 'touch', 'wanted.txt', 'scratch.txt')
  const page = await desktop.open(desktop.directory)

  await page.getByRole('button', { name: 'Ship', exact: true }).click()
  const ship = page.getByRole('dialog', { name: 'Commit and ship' })
  await expect(ship.getByLabel('Commit message')).toBeFocused()
  await ship.getByLabel('Commit scratch.txt').uncheck()
  await ship.getByRole('button', { name: 'Suggest a message' }).click()
  await expect(ship.getByLabel('Commit message')).toHaveValue('Done.')
  await ship.getByRole('button', { name: 'Commit 1 file' }).click()
  await expect(ship.getByRole('alert')).toContainText('Start with a verb')

  await ship.getByLabel('Commit message').fill('Add the wanted file')
  await page.keyboard.press('ControlOrMeta+Enter')
  await expect(ship).toContainText('0 of 1 changed file')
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

test('a worktree takes in its base, opens a pull request, and lands without harming uncommitted work', async ({
  desktop,
}) => {
  await repositoryWithRemote(desktop)
  const { directory } = await desktop.pleach('worktree', 'create', '--name', 'feature')
  await desktop.write(join(directory, 'feature.txt'), 'feature\n')
  await desktop.write('base.txt', 'base\n')
  await desktop.repo()
  await desktop.write('a.txt', 'uncommitted\n')
  // The real gh would reach GitHub. This one records how it was called.
  await desktop.write(
    '../bin/gh',
    `#!/bin/sh\necho "$@" > "${desktop.root}/gh-call"; cat > /dev/null; echo https://example.invalid/pull/1\n`,
  )
  await chmod(join(desktop.root, 'bin', 'gh'), 0o755)
  await desktop.write('../home/.profile', `PATH="${desktop.root}/bin:$PATH"\n`)
  desktop.env.PATH = join(desktop.root, 'bin') + delimiter + desktop.env.PATH
  await desktop.pleach('stop')
  const page = await desktop.open(directory)

  await page.getByRole('button', { name: 'Ship', exact: true }).click()
  const ship = page.getByRole('dialog', { name: 'Commit and ship' })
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
  expect(await desktop.read('../gh-call')).toContain('--base=main --title=A feature')

  await ship.getByRole('button', { name: 'Squash' }).click()
  await expect.poll(() => desktop.git('log', '--format=%s', 'main')).toBe('Add the feature\nstart\nstart')
  await expect(ship.getByRole('status')).toBeVisible()
  expect([await desktop.read('feature.txt'), await desktop.read('a.txt')]).toEqual(['feature\n', 'uncommitted\n'])
})

test('a conflicted update is aborted, a slow commit is cancelled, and the branch lands by a merge', async ({
  desktop,
}) => {
  await repositoryWithRemote(desktop)
  const { directory } = await desktop.pleach(
    'worktree',
    'create',
    '--name',
    'move every price calculation into one module',
  )
  const long = 'packages/storefront/src/checkout/pricing/rounding/round-half-to-even-before-tax.ts'
  await commitIn(desktop, directory, { 'a.txt': 'ours\n' }, 'Ours')
  await commitIn(desktop, desktop.directory, { 'a.txt': 'theirs\n', [long]: 'new\n' }, 'Theirs')
  await desktop.write(join(directory, 'feature.txt'), 'feature\n')
  const page = await desktop.open(directory)
  await resize(desktop, 900, 600)
  const openShip = () => page.getByRole('button', { name: 'Ship', exact: true }).click()
  await openShip()
  const ship = page.getByRole('dialog', { name: 'Commit and ship' })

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

  const hook = gateIn(desktop, 'hook')
  await writeScript(desktop, join(desktop.directory, '.git/hooks/pre-commit'), hook.command)
  await desktop.write(join(directory, 'a.txt'), 'a\n')
  await page.evaluate(() => dispatchEvent(new Event('focus')))
  await ship.getByLabel('Commit message').fill('Add the feature')
  await ship.getByRole('button', { name: 'Commit 2 files' }).click()
  await expect.poll(hook.isReached).toBe(true)
  // The step outlives its dialog.
  await ship.getByRole('button', { name: 'Close' }).click()
  await openShip()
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
  expect(await desktop.git('log', '--merges', '--format=%an: %s')).toMatch(
    /^Committer: Merge branch 'pleach\/move-.*' into main$/,
  )
  expect([await desktop.read('a.txt'), await desktop.read('feature.txt')]).toEqual(['theirs\n', 'feature\n'])
})
