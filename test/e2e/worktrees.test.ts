import { randomBytes } from 'node:crypto'
import { rename } from 'node:fs/promises'
import { join } from 'node:path'
import type { Page } from 'playwright'
import { isRunning } from '../support/processes.ts'
import { composerOf, hostOf, inspectScreen, openProject, resize, send } from '../support/screens.ts'
import { expect, test, testInOwnWindow } from '../support/window.ts'
import { branches, filterCheckouts, gateIn, interceptGit, writeScript } from '../worktrees/worktree-steps.ts'

const longName = 'move-every-price-calculation-into-one-module'

async function choose(page: Page, row: RegExp, item: string): Promise<void> {
  await page.getByRole('navigation').getByRole('button', { name: row }).first().click({ button: 'right' })
  await page.getByRole('menuitem', { name: item }).click()
}

test('a creation and a set-up show their step, and can be cancelled', async ({ desktop }) => {
  await desktop.write('a.txt', 'a\n')
  await desktop.repo()
  const [checkout, install] = [gateIn(desktop, 'checkout'), gateIn(desktop, 'install')]
  await filterCheckouts(desktop, `${checkout.command}; cat`)
  await desktop.write(join(desktop.beside, 'install.sh'), `echo 'added 412 packages in 9s'; ${install.command}`)
  const page = await openProject(desktop)
  await resize(desktop, 900, 600)

  await page.getByRole('button', { name: 'New session in a worktree of project' }).click()
  await expect(page.getByRole('status').filter({ hasText: 'Creating' })).toContainText('Checking out files')
  await page.keyboard.press('ControlOrMeta+j')
  await expect(page.getByText('Waiting for the worktree’s files')).toBeVisible()
  await page.getByRole('button', { name: 'Hide the terminal' }).click()
  // What is under way is the host's to tell, so a page that starts again still shows it.
  await page.reload()
  await expect(page.getByRole('button', { name: 'Cancel creation' })).toBeVisible()
  await inspectScreen(desktop, 'worktree-creating')
  await page.getByRole('button', { name: 'Cancel creation' }).click()
  await expect(page.getByText('This session’s worktree is gone')).toBeVisible()
  await expect(page.getByRole('button', { name: 'Workspaces 1' })).toBeVisible()
  expect(await branches(desktop)).toEqual(['main'])

  await checkout.open()
  await choose(page, /^project$/, 'New worktree')
  await page.getByLabel('Name').fill(longName)
  await page.getByLabel('Start command').fill(`sh ${join(desktop.beside, 'install.sh')}`)
  await page.getByRole('button', { name: 'Create' }).click()
  await expect.poll(install.isReached).toBe(true)
  await choose(page, /^move-every/, 'Show log')
  const log = page.getByRole('dialog')
  await expect(log).toContainText('added 412 packages')
  await inspectScreen(desktop, 'worktree-setting-up')
  await page.keyboard.press('Escape')
  await choose(page, /^move-every/, 'Cancel set-up')
  await expect(page.getByRole('list', { name: 'Workspaces' })).toContainText('not set up')

  await install.open()
  await choose(page, /^move-every/, 'Show log')
  await log.getByRole('button', { name: 'Retry' }).click()
  await expect.poll(() => desktop.pleach('worktree', 'list')).toMatchObject([{ setup: 'done' }])
})

test('a removal can be cancelled while it saves, and a reset that is past that says it is finishing', async ({
  desktop,
}) => {
  await desktop.write('a.txt', 'a\n')
  await desktop.repo()
  const [saving, hook] = [gateIn(desktop, 'saving'), gateIn(desktop, 'hook')]
  await interceptGit(desktop, { 'Save the worktree': saving.command })
  const page = await openProject(desktop)
  await resize(desktop, 900, 600)
  const api = hostOf(desktop)
  const { project } = await api.projects.open({ directory: desktop.directory })
  const { directory } = await api.worktrees.create({ projectId: project.id, name: longName, wait: true })
  await desktop.git(
    '-C',
    directory,
    'commit',
    '--allow-empty',
    '-m',
    'Round each line of the basket before the tax is added to it',
  )
  const draft = join(directory, 'packages/storefront/src/checkout/pricing/round-half-to-even.ts')
  await desktop.write(draft, 'mine\n')

  await choose(page, /^move-every/, 'Remove')
  const dialog = page.getByRole('dialog')
  await dialog.getByRole('button', { name: 'Remove', exact: true }).click()
  await expect(dialog.getByRole('status')).toContainText('Saving its commits and changes')
  await inspectScreen(desktop, 'worktree-removing')
  await dialog.getByRole('button', { name: 'Cancel removal' }).click()
  await expect(dialog.getByRole('status')).toContainText('Cancelling')
  await saving.open()
  await expect(page.getByText('Cancelled the removal.')).toBeVisible()
  await expect(dialog).toBeHidden()
  expect(await desktop.read(draft)).toBe('mine\n')

  await writeScript(desktop, join(desktop.directory, '.git/hooks/post-checkout'), hook.command)
  await choose(page, /^move-every/, 'Reset')
  await dialog.getByRole('button', { name: 'Reset', exact: true }).click()
  await expect(dialog.getByRole('status')).toContainText('Finishing')
  await expect(dialog.getByRole('button', { name: 'Cancel reset' })).toBeDisabled()
  await hook.open()
  await expect(page.getByText(`Reset the worktree ${longName}.`)).toBeVisible()
  expect(await desktop.exists(draft)).toBe(false)
})

testInOwnWindow(
  'Storage follows the turns of the sample, and its clean-up can be cancelled or free space',
  async ({ desktop }) => {
    const packing = gateIn(desktop, 'packing')
    await interceptGit(desktop, { 'pack-objects': packing.command })
    await desktop.write(join(desktop.beside, 'big.bin'), randomBytes(2_000_000))
    const page = await desktop.open()
    await resize(desktop, 900, 600)
    await page.getByRole('button', { name: 'Try the sample project' }).click()
    await expect(page.getByRole('region', { name: 'Steps to try' })).toBeVisible()
    await page.getByRole('button', { name: 'Settings' }).click()
    await page.getByRole('tab', { name: 'Storage' }).click()
    const usage = page.getByRole('region', { name: 'In use' })
    await expect(usage).toContainText('Trash')

    const api = hostOf(desktop)
    const { id: sessionId, mainBranchId: branchId } = (await api.sessions.list())[0]!
    for (const prompt of [`!cp ${join(desktop.beside, 'big.bin')} .`, '!rm big.bin']) {
      await api.turns.wait(await api.turns.send({ branchId, prompt }))
    }
    await expect(usage).toContainText(/Backups of sample\s*2 MB of 5 GB/)

    await usage.getByRole('button', { name: 'Clean up now' }).click()
    await expect(usage.getByRole('status')).toHaveText(/^Packing the backups of \S+ \(2 of \d+\)$/)
    await inspectScreen(desktop, 'storage-cleaning')
    await usage.getByRole('button', { name: 'Cancel' }).click()
    await expect(page.getByText('Cancelled the clean-up.')).toBeVisible()
    await expect.poll(async () => isRunning(await packing.pid())).toBe(false)

    await packing.open()
    await api.sessions.delete({ sessionId })
    await usage.getByRole('button', { name: 'Clean up now' }).click()
    await expect(page.getByText('Freed 2 MB.')).toBeVisible()
    await expect(usage).not.toContainText('2 MB')
  },
)

test('a project whose folder was moved is located, and its turn can still be reverted', async ({ desktop }) => {
  await desktop.repo()
  const page = await openProject(desktop)
  await resize(desktop, 900, 600)
  await send(page, '!echo work > work.txt')
  await expect(page.getByRole('button', { name: 'added work.txt' })).toBeVisible()
  const moved = join(desktop.beside, 'garden-shop')
  await rename(desktop.directory, moved)
  Object.assign(desktop, { directory: moved })
  await page.evaluate(() => dispatchEvent(new Event('focus')))
  await expect(page.getByText('Folder not found')).toBeVisible()
  await inspectScreen(desktop, 'project-missing')

  await desktop.answerFolderDialogs(moved)
  await page.getByRole('navigation').getByRole('button', { name: 'Locate…' }).click()
  await expect(page.getByRole('region', { name: 'garden-shop' })).toBeVisible()
  await expect(page.getByRole('button', { name: 'Locate…' })).toHaveCount(0)
  await page.getByRole('button', { name: 'Revert' }).first().click()
  await expect.poll(() => desktop.exists('work.txt')).toBe(false)
})

test('a session whose worktree was removed says that its next message brings it back', async ({ desktop }) => {
  await desktop.repo()
  const page = await openProject(desktop)
  await composerOf(page).fill('A thought for later')
  await page.keyboard.press('ControlOrMeta+Shift+n')
  await expect(page.getByText(/What should change in (?!project)/)).toBeVisible()
  await send(page, '!echo kept >kept.txt')
  await expect(page.getByRole('button', { name: 'Revert' })).toBeVisible()
  const api = hostOf(desktop)
  // A draft keeps the session that it is in.
  expect(await api.sessions.list()).toHaveLength(2)
  const { id, directory } = (await api.projects.list()).workspaces.find(({ kind }) => kind === 'worktree')!
  await api.worktrees.remove({ directory, askedFrom: id })
  await expect(page.getByText('Its next message brings it back')).toBeVisible()
  await send(page, '!cat kept.txt')
  await expect(page.getByText('kept', { exact: true })).toBeVisible()
  await expect(page.getByText('worktree is gone')).toBeHidden()
})
