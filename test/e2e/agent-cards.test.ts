import { join } from 'node:path'
import { script } from '../support/model.ts'
import { agentProcesses } from '../support/processes.ts'
import { askAboutCommands, composerOf, hostOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test, testInOwnWindow } from '../support/window.ts'
import { openScene } from './scene.ts'

testInOwnWindow(
  'typing starts the agent that the turn then uses, and Always allow holds for the next turn',
  async ({ desktop }) => {
    await askAboutCommands(desktop)
    const page = await openProject(desktop)
    const { pid } = await hostOf(desktop).host.status()
    const agentIds = (): number[] => agentProcesses(pid)
    expect(agentIds()).toEqual([])
    await composerOf(page).fill('M')
    await expect.poll(agentIds).toHaveLength(1)
    const warm = agentIds()

    await send(page, script(['shell', { command: 'git init first' }]))
    await page.getByRole('button', { name: 'Always allow git init' }).click()
    await expect(page.getByText('Done.')).toBeVisible()
    await send(page, script(['shell', { command: 'git init second' }]))
    await expect(page.getByText('Done.')).toHaveCount(2)
    expect([await desktop.exists('first/.git'), await desktop.exists('second/.git')]).toEqual([true, true])
    expect(agentIds()).toEqual(warm)

    await page.keyboard.press('ControlOrMeta+,')
    await page.getByRole('tab', { name: 'Project' }).click()
    await page.getByRole('button', { name: 'Remove the rule git init' }).click()
    await page.getByLabel('Add a rule').fill('git')
    await page.keyboard.press('Escape')
    await send(page, script(['shell', { command: 'git init third' }]))
    await expect(page.getByRole('region', { name: 'Approval' })).toContainText('git init third')
  },
)

test('a sub-agent’s card warns of a conflict, stops it and discards it, and Undo brings it back', async ({
  desktop,
}) => {
  await desktop.write('a.txt', 'one\n')
  await desktop.repo()
  const { page, api, mainId: branchId, spawn } = await openScene(desktop)
  const { directory } = await spawn('red', '!echo red >a.txt')
  await api.turns.spawn({ branchId, label: 'blue', prompt: '!echo blue >a.txt; touch "$HOME/begun"; sleep 600' })
  await expect.poll(() => desktop.exists(join(desktop.root, 'home/begun'))).toBe(true)
  const red = page.getByRole('article', { name: 'Sub-agent red' })
  const blue = page.getByRole('article', { name: 'Sub-agent blue' })

  await blue.getByRole('button', { name: 'Stop' }).click()
  await expect(blue.getByText('Stopped', { exact: true })).toBeVisible()
  await expect(red).toContainText('Will conflict with blue in a.txt')
  await expect(blue).toContainText('Will conflict with red in a.txt')
  await inspectScreen(desktop, 'sub-agent-cards')

  await red.getByRole('button', { name: 'Actions for red' }).click()
  await page.getByRole('menuitem', { name: 'Discard' }).click()
  await expect(red.getByText('Discarded', { exact: true })).toBeVisible()
  await expect(blue).not.toContainText('Will conflict')
  expect(await desktop.exists(directory)).toBe(false)
  await page.locator('[data-sonner-toast]').getByRole('button', { name: 'Undo' }).click()
  await expect(red.getByRole('button', { name: 'Merge' })).toBeVisible()
  expect(await desktop.read(join(directory, 'a.txt'))).toBe('red\n')

  await expect(red).toContainText('Will conflict with blue')
  await desktop.write('a.txt', 'by hand\n')
  await page.evaluate(() => dispatchEvent(new Event('focus')))
  await expect(red).toContainText('Will conflict with main')
})
