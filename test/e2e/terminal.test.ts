import { composerOf } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

test('the terminal is a real shell in the workspace, with its port, and outlives its pane', async ({ desktop }) => {
  await desktop.repo()
  const page = await desktop.open(desktop.directory)
  const input = page.getByRole('textbox', { name: 'Terminal input' })
  const screen = page.locator('.xterm-rows')
  async function type(line: string): Promise<void> {
    await expect(input).toBeFocused()
    await page.keyboard.type(`${line}\n`)
  }

  await page.getByRole('button', { name: 'Terminal', exact: true }).click()
  await type('kept=42; test -t 0 && echo "$PLEACH_PORT" > port.txt; echo sum $((6 * 7))')
  await expect(screen).toContainText('sum 42')
  await expect(page.getByText(`PLEACH_PORT=${Number(await desktop.read('port.txt'))}`)).toBeVisible()

  await page.keyboard.press('ControlOrMeta+j')
  await expect(screen).toBeHidden()
  await expect(composerOf(page)).toBeFocused()
  await page.keyboard.press('ControlOrMeta+j')
  await expect(screen).toContainText('sum 42')
  await type('echo still $kept')
  await expect(screen).toContainText('still 42')

  // A line that was redrawn, as a progress bar or an edited command is, reads the same at another width.
  const rows = async (): Promise<string> =>
    (await screen.locator('> div').allInnerTexts()).map((row) => row.trim()).join('')
  await type(`clear; w=$(stty size | cut -d' ' -f2); printf "%0$((w - 1))d\\rredrawn\\n" 7; echo "width $w."`)
  await expect(screen).toContainText(/width \d+\./)
  const history = /^redrawn0+7width (\d+)\./.exec(await rows())!
  await page.keyboard.press('ControlOrMeta+j')
  await page.keyboard.press('ControlOrMeta+Shift+B')
  await expect(page.getByRole('radio', { name: 'Uncommitted' })).toBeVisible()
  await page.keyboard.press('ControlOrMeta+j')
  await type(`echo "now $(stty size | cut -d' ' -f2)."`)
  await expect.poll(async () => Number(/now (\d+)\./.exec(await rows())?.[1])).toBeLessThan(Number(history[1]) - 10)
  expect((await rows()).slice(0, history[0].length)).toBe(history[0])

  await type('exit')
  await page.getByRole('button', { name: 'New shell' }).click()
  await type('echo fresh ${kept:-shell}')
  await expect(screen).toContainText('fresh shell')

  // What is done in the shell shows in the rest of the window.
  await page.getByRole('radio', { name: 'Uncommitted' }).click()
  await expect(page.getByRole('button', { name: 'added port.txt' })).toBeVisible()
  await screen.click({ force: true })
  await type('git switch -qc by-hand; touch typed.txt')
  await expect(page.getByRole('button', { name: 'added typed.txt' })).toBeVisible()
  await expect(page.getByRole('navigation')).toContainText('local · by-hand')

  // A prompt for a new session must not run in that session's shell.
  await page.keyboard.press('ControlOrMeta+Shift+N')
  await expect(screen).not.toContainText('typed.txt')
  await expect(screen).toContainText(/\S/)
  await expect(composerOf(page)).toBeFocused()
  await page.keyboard.type('!git switch -qc by-turn\n')
  await page.getByRole('button', { name: '1 worktree' }).click()
  await expect(page.getByRole('navigation')).toContainText('worktree · by-turn')
})
