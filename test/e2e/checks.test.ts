import { inspectScreen, startedHostOf } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'
import { commitCard, graphOf, holdOver, showView } from './graph-gestures.ts'

test('the graph shows what passes, forecasts a failing merge, and finds the turn to revert', async ({
  desktop,
  model,
}) => {
  await desktop.write('lib.sh', 'greet() { echo hi; }\n')
  await desktop.write('use-a.sh', 'greet\n')
  await desktop.write('check.sh', 'set -e; . ./lib.sh; for use in use-*.sh; do . "./$use"; done\n')
  await desktop.repo()
  const api = await startedHostOf(desktop)
  const { session, branch } = await api.sessions.locate({ directory: desktop.directory })
  await api.projects.saveSettings({ projectId: session.projectId, settings: { checkCommand: 'sh check.sh' } })
  const sent = { branchId: branch.id, caller: { waits: true } }
  const turn = async (line: string) => api.turns.wait(await api.turns.send({ ...sent, prompt: `!${line}` }))
  await turn('touch notes.txt')
  const tasks = {
    rename: 'sed -i s/greet/hello/ lib.sh use-a.sh',
    cookies: 'echo greet >use-b.sh',
    typo: 'echo gret >use-c.sh',
  }
  for (const [label, line] of Object.entries(tasks))
    await api.turns.wait(await api.turns.spawn({ ...sent, label, prompt: `!${line}` }))
  const page = await desktop.open(desktop.directory)
  const card = (label: string) => page.getByRole('article', { name: `Sub-agent ${label}` })
  const dialog = page.getByRole('dialog')

  await showView(page, 'Both')
  await expect(card('rename').getByRole('button', { name: 'Check passed' })).toBeVisible()
  await expect(card('cookies')).toContainText('rename and cookies each pass, and fail together')
  await expect(commitCard(page, /gret.*Check failed/)).toBeAttached()
  await inspectScreen(desktop, 'checks')
  await card('cookies').getByRole('button', { name: 'Show why' }).click()
  await expect(dialog.getByLabel('The check’s output')).toContainText('greet: not found')
  await inspectScreen(desktop, 'checks-merge')
  await dialog.getByRole('button', { name: 'Cancel' }).click()
  await card('typo').getByRole('button', { name: 'Send to the agent' }).click()
  await expect.poll(() => JSON.stringify(model.requests)).toMatch(/`sh check.sh` fails.*gret: not found/)

  await showView(page, 'Graph')
  await expect(graphOf(page).getByRole('note').first()).toHaveText('Fails with cookies')
  await expect(await holdOver(page, 'rename', 'cookies')).toContainText('fails the check')
  await inspectScreen(desktop, 'checks-graph')
  await page.keyboard.press('Escape')
  await page.mouse.up()

  for (const line of ['echo wave >use-d.sh', 'touch later.txt']) await turn(line)
  await page.getByRole('button', { name: 'Run the check' }).click()
  await expect(dialog.getByLabel('The check’s output')).toContainText('wave: not found')
  await inspectScreen(desktop, 'checks-output')
  await dialog.getByRole('button', { name: 'Which turn broke this?' }).click()
  await expect(dialog.getByLabel('Its prompt')).toHaveText('!echo wave >use-d.sh')
  await inspectScreen(desktop, 'checks-bisect')
  await dialog.getByRole('button', { name: 'Revert this turn' }).click()
  await expect.poll(() => desktop.exists('use-d.sh')).toBe(false)
  expect(await desktop.exists('later.txt')).toBe(true)
})
