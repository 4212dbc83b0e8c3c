import { join } from 'node:path'
import type { Locator, Page } from 'playwright'
import { script } from '../support/model.ts'
import { composerOf, hostOf, openProject, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

function rowOf(page: Page, name: string): Locator {
  return page.getByRole('navigation').getByRole('button', { name: new RegExp(`^(Pinned |In a worktree )?${name}`) })
}

async function choose(row: Locator, item: string): Promise<void> {
  await row.click({ button: 'right' })
  await row.page().getByRole('menuitem', { name: item }).first().click()
}

test('a worktree is created, opened, reset, removed and brought back from the sidebar', async ({ desktop }) => {
  await desktop.write('a.txt', 'one\n')
  await desktop.repo()
  await desktop.write('../editor.mjs', `import fs from 'node:fs'\nfs.writeFileSync(process.argv[2] + '/opened', '')`)
  const page = await openProject(desktop)
  await hostOf(desktop).settings.set({ path: ['editor'], value: `node ${join(desktop.root, 'editor.mjs')}` })
  await rowOf(page, 'project local').click({ button: 'right' })
  await expect(page.getByRole('menuitem', { name: 'Reveal' })).toBeVisible()
  await expect(page.getByRole('menuitem', { name: /Remove|Reset/ })).toHaveCount(0)
  await page.keyboard.press('Escape')

  await choose(rowOf(page, 'project$'), 'New worktree')
  await page.getByLabel('Name').fill('Rose Bed')
  await page.getByRole('button', { name: 'Create' }).click()
  const row = rowOf(page, 'rose-bed sandbox · pleach/rose-bed')
  await expect(row).toBeVisible()
  await expect(page.getByRole('button', { name: 'Workspaces 2' })).toBeVisible()
  const [{ directory }] = await desktop.pleach('worktree', 'list')

  await choose(row, 'Open in editor')
  await expect.poll(() => desktop.exists(join(directory, 'opened'))).toBe(true)
  await desktop.app.evaluate(
    ({ shell }) => void Object.assign(shell, { showItemInFolder: (shown: string) => Object.assign(shell, { shown }) }),
  )
  await choose(row, 'Reveal')
  await expect.poll(() => desktop.app.evaluate(({ shell }) => Reflect.get(shell, 'shown'))).toBe(directory)

  await choose(row, 'New session')
  await expect(page.getByText('What should change in rose-bed?')).toBeVisible()
  await send(page, '!echo work > work.txt')
  await expect(page.getByRole('button', { name: 'added work.txt' })).toBeVisible()
  expect(await desktop.exists('work.txt')).toBe(false)

  await choose(row, 'Reset')
  await expect(page.getByRole('dialog')).toContainText('2 uncommitted files')
  await page.getByRole('button', { name: 'Reset' }).click()
  await expect(page.getByText('Reset the worktree rose-bed.')).toBeVisible()
  expect(await desktop.exists(join(directory, 'work.txt'))).toBe(false)

  await desktop.write(join(directory, 'by-hand.txt'), 'mine\n')
  await choose(row, 'Remove')
  await expect(page.getByRole('dialog')).toContainText('by-hand.txt')
  await page.getByRole('button', { name: 'Remove' }).click()
  const removed = page.getByRole('listitem').filter({ hasText: 'Removed the worktree rose-bed.' })
  await expect(removed).toBeVisible()
  await expect(row).toBeHidden()
  await removed.getByRole('button', { name: 'Undo' }).click()
  await expect(row).toBeVisible()
  await expect.poll(() => desktop.exists(join(directory, 'by-hand.txt'))).toBe(true)

  await desktop.quit()
  await expect(rowOf(await desktop.open(), 'rose-bed sandbox')).toBeVisible()
})

test('a project’s own commands wait for trust, and a failed set-up shows its log and can be retried', async ({
  desktop,
}) => {
  const gate = join(desktop.root, 'gate')
  const commands = {
    startCommand: `echo installing && cat ${gate}`,
    runCommand: 'echo serving on $PLEACH_PORT && sleep 600',
  }
  await desktop.write('.pleach.json', JSON.stringify(commands))
  await desktop.repo()
  const page = await openProject(desktop)
  await page.getByRole('button', { name: 'Review' }).click()
  await expect(page.getByRole('region', { name: 'Trust' })).toContainText('echo installing')
  await page.getByRole('switch', { name: 'Trust this project' }).click()
  await expect(page.getByRole('switch', { name: 'Trust this project' })).toBeChecked()
  await page.keyboard.press('Escape')
  await expect(page.getByRole('button', { name: 'Review' })).toBeHidden()

  await page.getByRole('button', { name: 'New session in a worktree of project' }).click()
  await expect(page.getByRole('list', { name: 'Workspaces' })).toContainText('failed')
  await page.getByRole('button', { name: 'Show log' }).click()
  const log = page.getByRole('dialog').getByRole('group', { name: 'Output' })
  await expect(log).toContainText('installing')
  await desktop.write(gate, 'gate is open\n')
  await page.getByRole('button', { name: 'Retry' }).click()
  await expect(log).toContainText('gate is open')

  await page.getByRole('radio', { name: 'Run command' }).click()
  await page.getByRole('button', { name: 'Start' }).click()
  await expect(log).toContainText(/serving on \d+/)
  await page.getByRole('button', { name: 'Stop' }).click()
  await expect(page.getByRole('button', { name: 'Start' })).toBeVisible()
})

test('sessions are renamed, pinned, exported, archived and deleted, and a closed project comes back', async ({
  desktop,
}) => {
  const page = await openProject(desktop)
  await send(page, 'Apples')
  await expect(page.getByText('Done.')).toBeVisible()
  await page.keyboard.press('ControlOrMeta+n')
  await expect(page.getByText('What should change in project?')).toBeVisible()
  await send(page, 'Pears')
  const idle = page.getByRole('list', { name: 'Idle' }).getByRole('listitem')
  await expect(idle).toHaveText([/Pears/, /Apples/])

  await choose(rowOf(page, 'Apples'), 'Rename')
  await expect(page.getByRole('textbox', { name: 'Title' })).toBeFocused()
  await page.keyboard.type('Quinces\n')
  await choose(rowOf(page, 'Quinces'), 'Pin')
  await expect(idle).toHaveText([/Quinces/, /Pears/])

  await desktop.answerSaveDialogs(join(desktop.root, 'export.md'))
  await choose(rowOf(page, 'Quinces'), 'Export as Markdown')
  await expect(page.getByText('Exported the session.')).toBeVisible()
  expect(await desktop.read('../export.md')).toMatch(/Quinces[^]*Apples[^]*Done\./)
  await desktop.answerSaveDialogs(join(desktop.root, 'export.json'))
  await choose(rowOf(page, 'Quinces'), 'Export as JSON')
  await expect(async () =>
    expect(JSON.parse(await desktop.read('../export.json'))).toMatchObject({
      session: { title: 'Quinces' },
      commits: [{ kind: 'root' }, { prompt: 'Apples', text: 'Done.' }],
    }),
  ).toPass({ timeout: 30_000 })

  await page.keyboard.press('ControlOrMeta+n')
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('New session')
  await choose(page.getByRole('list', { name: 'Idle' }).getByTitle('New session', { exact: true }), 'Delete')
  await page.getByRole('button', { name: 'Delete' }).click()
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(/Pears|Quinces/)
  await rowOf(page, 'Pears').click()

  await choose(rowOf(page, 'Quinces'), 'Archive')
  await expect(idle).toHaveText([/Pears/])
  await choose(rowOf(page, 'Pears'), 'Delete')
  await page.getByRole('button', { name: 'Delete' }).click()
  await expect(page.getByRole('heading', { name: 'Welcome to Pleach' })).toBeVisible()

  await choose(rowOf(page, 'project$'), 'Close project')
  await expect(page.getByText('The folders that you open are listed here.')).toBeVisible()
  await desktop.answerFolderDialogs(desktop.directory)
  await page.getByRole('button', { name: 'Open a folder' }).click()
  await page.getByRole('button', { name: 'Archived 1' }).click()
  await expect(rowOf(page, 'Quinces')).toBeVisible()
})

test('Needs you gathers approvals and failures from every project, and is answered by keyboard', async ({
  desktop,
}) => {
  const page = await openProject(desktop)
  await send(page, script(['shell', { command: 'echo one > denied.txt' }], ['shell', { command: 'touch allowed.txt' }]))
  await expect(page.getByRole('list', { name: 'Needs you' })).toContainText('script')
  const api = hostOf(desktop)
  const { workspace } = await api.projects.createScratch()
  const other = await api.sessions.create({ workspaceId: workspace.id })
  await api.turns.send({ branchId: other.mainBranchId, prompt: '!echo broken && exit 1' })
  await expect(page.getByRole('button', { name: 'Needs you 2' })).toBeVisible()

  await page.keyboard.press('ControlOrMeta+i')
  const dialog = page.getByRole('dialog')
  await expect(dialog.getByRole('listitem')).toHaveText([/Run this command\?.*denied\.txt/, /broken/])
  await page.keyboard.press('d')
  await expect(dialog.locator('pre')).toHaveText('touch allowed.txt')
  await page.keyboard.press('ArrowUp')
  await page.keyboard.press('a')
  await expect(dialog.getByRole('listitem')).toHaveText([/broken/])
  await expect.poll(() => desktop.exists('allowed.txt')).toBe(true)
  expect(await desktop.exists('denied.txt')).toBe(false)

  await page.keyboard.press('Enter')
  await expect(page.getByRole('heading', { level: 1 })).toContainText('broken')
  await expect(composerOf(page)).toBeVisible()
  await expect.poll(async () => (await api.inbox.list()).map(({ kind }) => kind)).not.toContain('failed')

  // Sub-agents of one session are told apart, and each one's chat shows its own approval.
  const { branch } = await api.sessions.locate({ directory: desktop.directory })
  for (const label of ['red', 'blue']) {
    await api.turns.spawn({ branchId: branch.id, label, prompt: script(['shell', { command: `touch ${label}.txt` }]) })
    await expect.poll(async () => (await api.inbox.list()).map(({ branchLabel }) => branchLabel)).toContain(label)
  }
  await page.keyboard.press('ControlOrMeta+i')
  await dialog.getByRole('button', { name: /^blue · script/ }).click()
  await expect(page.getByRole('region', { name: 'Approval' })).toContainText('touch blue.txt')

  await api.turns.send({ branchId: other.mainBranchId, prompt: '!echo mended' })
  await expect(page.getByRole('navigation').getByRole('button', { name: /^Finished !echo broken/ })).toBeVisible()
})
