import { join } from 'node:path'
import type { Locator, Page } from 'playwright'
import { script } from '../support/model.ts'
import { askAboutCommands, composerOf, hostOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'
import { gateIn } from '../worktrees/worktree-steps.ts'
import { openScene } from './scene.ts'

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
  await desktop.write(
    join(desktop.beside, 'editor.mjs'),
    `import fs from 'node:fs'\nfs.writeFileSync(process.argv[2] + '/opened', '')`,
  )
  const page = await openProject(desktop)
  await hostOf(desktop).settings.set({ path: ['editor'], value: `node ${join(desktop.beside, 'editor.mjs')}` })
  await rowOf(page, 'project local').click({ button: 'right' })
  await expect(page.getByRole('menuitem', { name: 'Reveal' })).toBeVisible()
  await expect(page.getByRole('menuitem', { name: /Remove|Reset/ })).toHaveCount(0)
  await page.keyboard.press('Escape')

  await choose(rowOf(page, 'project$'), 'New worktree')
  await page.getByLabel('Name').fill('Rose Bed')
  await page.getByRole('button', { name: 'Create' }).click()
  const row = rowOf(page, 'rose-bed worktree · pleach/rose-bed')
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
  await page.getByRole('button', { name: '1 worktree' }).click()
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

  await page.reload()
  await expect(row).toBeVisible()
})

test('sessions come first, and a sub-agent’s worktree is folded under its session by its label', async ({
  desktop,
}) => {
  await desktop.repo()
  const page = await openProject(desktop)
  await send(page, 'Plan the beds')
  const api = hostOf(desktop)
  const { branch } = await api.sessions.locate({ directory: desktop.directory })
  for (const label of ['Red roses', 'Blue irises']) {
    await api.turns.wait(await api.turns.spawn({ branchId: branch.id, label, prompt: `!echo ${label} > bed.txt` }))
  }
  const project = page.getByRole('region', { name: 'project', exact: true })
  await expect(project.getByRole('listitem')).toHaveText([/^Plan the beds/, /^project.*local · main/])
  await project.getByRole('button', { name: '2 worktrees' }).click()
  const owned = page.getByRole('list', { name: 'Worktrees of Plan the beds' }).getByRole('listitem')
  await expect(owned).toHaveText(['Red rosessub-agent', 'Blue irisessub-agent'])
  await page.reload()
  await expect(owned).toHaveText(['Red rosessub-agent', 'Blue irisessub-agent'])
  await rowOf(page, 'Blue irises').click()
  await expect(page.getByRole('button', { name: /^Branch: Blue irises/ })).toBeVisible()
  await inspectScreen(desktop, 'sidebar-worktrees')
  await choose(rowOf(page, 'Red roses'), 'Remove')
  await expect(page.getByRole('dialog', { name: 'Remove Red roses?' })).toBeVisible()
})

test('a double click makes one of whatever the button makes', async ({ desktop }) => {
  await desktop.repo()
  const page = await openProject(desktop)
  await page.getByRole('button', { name: 'New session in a worktree of project' }).dblclick()
  await expect(page.getByText(/What should change in (?!project)/)).toBeVisible()
  await choose(rowOf(page, 'project$'), 'New worktree')
  await page.getByRole('button', { name: 'Create' }).dblclick()
  await expect(page.getByRole('button', { name: 'Workspaces 2' })).toBeVisible()
  await composerOf(page).fill('!true')
  await page.keyboard.press('ControlOrMeta+Shift+A')
  await page.getByRole('button', { name: 'Spawn', exact: true }).dblclick()
  await expect(page.getByRole('article', { name: /^Sub-agent/ })).toContainText('Done')

  const api = hostOf(desktop)
  const projectId = (await api.projects.list()).projects[0]!.id
  expect(await api.worktrees.list({ projectId })).toHaveLength(3)
  // The empty session in the checkout made way for the one in the worktree.
  expect(await api.sessions.list()).toHaveLength(1)
})

test('trust starts the set-up that waited, and a failed set-up and a crashed dev server are shown', async ({
  desktop,
}) => {
  const gate = join(desktop.beside, 'gate')
  const serving = gateIn(desktop, 'serving')
  const commands = {
    startCommand: `echo installing && cat ${gate}`,
    runCommand: `echo serving on $PLEACH_PORT; ${serving.command}; echo out of memory; exit 1`,
  }
  await desktop.write('.pleach.json', JSON.stringify(commands))
  await desktop.repo()
  const page = await openProject(desktop)
  await page.getByRole('button', { name: 'New session in a worktree of project' }).click()
  await page.getByRole('button', { name: '1 worktree' }).click()
  const worktree = page.getByRole('list', { name: /^Worktrees of/ })
  await expect(worktree).toContainText('untrusted')
  await page.getByRole('button', { name: 'Review' }).click()
  await expect(page.getByRole('region', { name: 'Trust' })).toContainText('echo installing')
  await page.getByRole('switch', { name: 'Trust this project' }).click()
  await expect(page.getByRole('switch', { name: 'Trust this project' })).toBeChecked()
  await expect(page.getByLabel('Start command')).toHaveAttribute('placeholder', commands.startCommand)
  await expect(page.getByLabel('Check command')).toHaveAttribute('placeholder', 'None')
  await expect(page.getByText('The one in .pleach.json is in force.')).toHaveCount(2)
  await inspectScreen(desktop, 'settings-project-file')
  await page.keyboard.press('Escape')
  await expect(page.getByRole('button', { name: 'Review' })).toBeHidden()

  const pulled = (runCommand: string) => desktop.write('.pleach.json', JSON.stringify({ ...commands, runCommand }))
  const returnToWindow = () => page.evaluate(() => window.dispatchEvent(new Event('focus')))
  const runCommand = page.getByRole('group', { name: 'runCommand in .pleach.json' })
  await pulled('echo pulled')
  await returnToWindow()
  await page.getByRole('button', { name: 'Review' }).click()
  await expect(runCommand).toContainText(/echo pulled.*You trusted.*echo serving/)
  await inspectScreen(desktop, 'settings-project-changed')
  await pulled('echo swapped')
  await page.getByRole('button', { name: 'Trust the changes' }).click()
  await expect(runCommand).toContainText('echo swapped')
  await pulled(commands.runCommand)
  await page.keyboard.press('Escape')
  await returnToWindow()

  await expect(worktree).toContainText('failed')
  await expect(page.locator('.banners')).toContainText(/Its set-up failed.*status 1/)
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
  await expect(log).toContainText('was stopped')
  await expect(page.locator('.banners')).toBeEmpty()

  await page.getByRole('button', { name: 'Start' }).click()
  await page.keyboard.press('Escape')
  await serving.open()
  await expect(page.getByText('The run command has crashed.')).toBeVisible()
  await expect(worktree).toContainText('crashed')
  await expect(page.getByRole('button', { name: '1 worktree, 1 failed' })).toBeVisible()
  await inspectScreen(desktop, 'run-command-crashed')
  await page.getByRole('button', { name: 'Show log' }).click()
  await expect(log).toContainText('out of memory')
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

  await desktop.answerSaveDialogs(join(desktop.beside, 'export.md'))
  await choose(rowOf(page, 'Quinces'), 'Export as Markdown')
  await expect(page.getByText('Exported the session.')).toBeVisible()
  expect(await desktop.read(join(desktop.beside, 'export.md'))).toMatch(/Quinces[^]*Apples[^]*Done\./)
  await desktop.answerSaveDialogs(join(desktop.beside, 'export.json'))
  await choose(rowOf(page, 'Quinces'), 'Export as JSON')
  await expect(async () =>
    expect(JSON.parse(await desktop.read(join(desktop.beside, 'export.json')))).toMatchObject({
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
  await askAboutCommands(desktop)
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
  // With the focus on finished work, A is still for the approval.
  await dialog.getByRole('button', { name: /broken/ }).focus()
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

  await choose(rowOf(page, 'project$'), 'Close project')
  await dialog.getByRole('button', { name: 'Stop and close' }).click()
  await expect(page.getByRole('button', { name: 'Needs you 1' })).toBeVisible()
  await page.keyboard.press('ControlOrMeta+i')
  await expect(dialog.getByRole('listitem')).toHaveText([/mended/])
})

test('a conversation is found by its words or its title in a closed project, which then comes back', async ({
  desktop,
}) => {
  const { page, api, run } = await openScene(desktop)
  const { sessionId } = await run('Where are the medlars kept?')
  await api.sessions.update({ sessionId, title: 'Orchard stock' })
  await choose(rowOf(page, 'project$'), 'Close project')
  await expect(page.getByRole('heading', { name: 'Welcome to Pleach' })).toBeVisible()

  await page.keyboard.press('ControlOrMeta+Shift+f')
  const query = page.getByRole('dialog').getByRole('combobox')
  await query.fill('orchard')
  await expect(page.getByRole('option')).toHaveText([/Orchard stock/])
  await query.fill('medlars')
  await page.getByRole('option').filter({ hasText: 'medlars kept' }).filter({ hasText: 'project' }).click()
  await expect(page.getByRole('article', { name: /medlars kept/ })).toBeVisible()
  await expect(page.getByRole('list', { name: 'Idle' })).toContainText('Orchard stock')
})
