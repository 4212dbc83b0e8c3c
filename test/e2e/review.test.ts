import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Locator } from 'playwright'
import { textOf } from '../support/model.ts'
import { hostOf, inspectScreen } from '../support/screens.ts'
import { checkout, expect, test } from '../support/window.ts'
import { branchTip, chooseFromMenu, commitCard, showView, toastOf, crashAndRestart } from './graph-gestures.ts'
import { review, source, turnWriting } from './review-gestures.ts'

const lineNumber = (diff: Locator, line: number): Locator =>
  diff.locator(`[data-column-number="${line}"][data-line-type="change-addition"]`)

test('diffs show text, images, binaries and huge files, by turn, uncommitted and between commits', async ({
  desktop,
}) => {
  await desktop.write('code.ts', source('a', 'z'))
  await desktop.repo()
  await turnWriting(desktop, 'one', { 'code.ts': source('<img src=x>', 'z') })
  await turnWriting(desktop, 'two', {
    'dot.png': await readFile(join(checkout, 'build/window-icon.png')),
    'data.bin': 'a\0b',
    'huge.txt': 'a line\n'.repeat(2_000_000),
  })
  await desktop.write('by-hand.txt', 'mine\n')
  const page = await desktop.open(desktop.directory)

  const diff = await review(page, 'Last turn')
  await expect(diff.getByRole('navigation').getByRole('button')).toHaveCount(3)
  await expect(diff).toContainText('Binary file')
  await diff.getByRole('button', { name: 'dot.png' }).click()
  const image = diff.getByRole('img', { name: 'After' })
  await expect.poll(() => image.evaluate(({ naturalWidth }: HTMLImageElement) => naturalWidth)).toBeGreaterThan(0)
  await inspectScreen(desktop, 'review-image')
  await page.keyboard.press('ArrowDown')
  await expect(diff).toContainText('Too large to show')
  await page.keyboard.press('Escape')

  await review(page, 'Uncommitted')
  await expect(diff.getByRole('button', { name: 'by-hand.txt' })).toBeVisible()
  await diff.getByRole('button', { name: 'code.ts' }).click()
  await expect(diff.getByText("const first = '<img src=x>'")).toBeVisible()
  await expect(diff.locator('[data-line] span[style]', { hasText: /^const/ }).first()).toBeVisible()
  expect(page.workers().map((worker) => worker.url())).toContainEqual(expect.stringContaining('diff-worker'))
  await diff.getByRole('radio', { name: 'Split' }).click()
  await expect(diff.locator('[data-diff-type="split"]')).toBeVisible()
  await page.keyboard.press('Escape')

  await showView(page, 'Graph')
  await chooseFromMenu(commitCard(page, '../one'), 'Compare with')
  await expect(page.getByText('Choose a commit to compare with')).toBeVisible()
  await commitCard(page, '../two').click()
  await expect(diff.getByRole('navigation').getByRole('button')).toHaveText([/data\.bin/, /dot\.png/, /huge\.txt/])
})

async function sendComment(diff: Locator, line: number, text: string): Promise<void> {
  await lineNumber(diff, line).click({ position: { x: 6, y: 10 } })
  await diff.getByRole('textbox', { name: 'Comment' }).fill(text)
  await diff.getByRole('button', { name: 'Send 1 comment' }).click()
}

test('in a fork, an inherited turn’s diff reverts and comments there, and tells where the line is now', async ({
  desktop,
}) => {
  await desktop.write('code.ts', source('a', 'z'))
  await desktop.repo()
  await turnWriting(desktop, 'one', { 'code.ts': `// one\n// two\n${source('a', 'y')}` })
  const page = await desktop.open(desktop.directory)
  await showView(page, 'Graph')
  const api = hostOf(desktop)
  const main = (await api.sessions.locate({ directory: desktop.directory })).branch
  const fork = await api.branches.fork({ commitId: main.headId!, label: 'side' })
  await branchTip(page, 'side').click()

  await chooseFromMenu(commitCard(page, '../one'), 'Show diff')
  const diff = page.getByRole('dialog')
  await diff.getByRole('button', { name: 'Revert hunk 1' }).click()
  await expect(diff.getByText('Hunk 1 is reverted')).toBeVisible()
  await expect(diff.getByRole('button', { name: /^Revert hunk/ })).toHaveText(['Revert hunk 2'])
  await inspectScreen(desktop, 'review-reverted-hunk')
  expect(await readFile(join(fork.directory, 'code.ts'), 'utf8')).toBe(source('a', 'y'))
  expect(await desktop.read('code.ts')).toContain('// one')

  await sendComment(diff, 32, 'Why y?')
  const newest = async (branchId: string) => (await api.branches.transcript({ branchId })).commits.at(-1)
  await expect
    .poll(() => newest(fork.branchId))
    .toMatchObject({ status: 'done', prompt: expect.stringContaining("code.ts:30\n> const last = 'y'\nWhy y?") })
  expect((await newest(main.id))?.id).toBe(main.headId)
})

test('a hunk or a file is reverted from the review of a whole session, whichever turn wrote it', async ({
  desktop,
}) => {
  await desktop.write('code.ts', source('a', 'z'))
  await turnWriting(desktop, 'one', { 'code.ts': source('b', 'z'), 'extra.txt': 'extra\n' })
  await turnWriting(desktop, 'two', { 'code.ts': source('c', 'y') })
  const page = await desktop.open(desktop.directory)

  const diff = await review(page, 'Branch')
  await diff.getByRole('button', { name: 'Revert hunk 1' }).click()
  await expect(diff.locator('[data-line][data-line-type="change-addition"]')).toHaveText(["const last = 'y'"])
  expect(await desktop.read('code.ts')).toBe(source('a', 'y'))

  await diff.getByRole('button', { name: 'extra.txt' }).click()
  await diff.getByRole('button', { name: 'Revert file' }).click()
  await expect(diff.getByRole('navigation').getByRole('button')).toHaveText([/code\.ts/])
  expect(await desktop.exists('extra.txt')).toBe(false)
  await toastOf(page, 'Reverted extra.txt').getByRole('button', { name: 'Undo' }).click()
  await expect(diff.getByRole('button', { name: 'extra.txt' })).toBeVisible()
})

test('one hunk or one file of a turn is reverted from its diff', async ({ desktop }) => {
  await desktop.write('code.ts', source('a', 'z'))
  await turnWriting(desktop, 'one', { 'code.ts': source('b', 'y'), 'extra.txt': 'extra\n' })
  const page = await desktop.open(desktop.directory)

  const diff = await review(page, 'Last turn')
  await diff.getByRole('button', { name: 'Revert hunk 2' }).click()
  await expect(toastOf(page, 'Reverted')).toBeVisible()
  expect([await desktop.read('code.ts'), await desktop.exists('extra.txt')]).toEqual([source('b', 'z'), true])

  await diff.getByRole('button', { name: 'extra.txt' }).click()
  await diff.getByRole('button', { name: 'Revert file' }).click()
  await expect(diff.getByText('File is reverted')).toBeVisible()
  expect(await desktop.exists('extra.txt')).toBe(false)
  expect(await desktop.read('code.ts')).toBe(source('b', 'z'))

  // Its buttons would otherwise act from the session that opens under it.
  await desktop.clickMenu('new-session')
  await expect(diff).toBeHidden()
})

test('line comments reach the agent as one message, and a line leads to the turn that wrote it', async ({
  desktop,
  model,
}) => {
  await desktop.write('code.ts', source('a', 'z'))
  await turnWriting(desktop, 'one', { 'code.ts': source('b', 'z') })
  await turnWriting(desktop, 'two', { 'code.ts': source('b', 'y') })
  const page = await desktop.open(desktop.directory)

  const diff = await review(page, 'Branch')
  for (const [line, text] of [
    [1, 'Why b?'],
    [30, 'Keep z.'],
  ] as const) {
    await lineNumber(diff, line).click({ position: { x: 6, y: 10 } })
    await expect(diff.getByRole('textbox', { name: 'Comment' })).toBeFocused()
    await page.keyboard.type(text)
    await diff.getByRole('button', { name: 'Done' }).click()
  }
  await diff.getByRole('button', { name: 'Send 2 comments' }).click()
  await expect
    .poll(() => model.requests.map(({ messages }) => textOf(messages.at(-1))).join())
    .toContain("code.ts:1\n> const first = 'b'\nWhy b?\n\ncode.ts:30\n> const last = 'y'\nKeep z.")

  await page.keyboard.press('ControlOrMeta+P')
  await page.keyboard.type('code')
  await page.getByRole('option', { name: 'code.ts' }).click()
  const blame = page.getByRole('dialog', { name: 'Who wrote code.ts' })
  await expect(blame.locator('.blame-line').nth(1)).toContainText('No turn')
  await blame.getByText("const first = 'b'").click()
  await expect(blame.getByRole('blockquote')).toContainText('../one')
  await inspectScreen(desktop, 'blame')
  await blame.getByRole('button', { name: 'Close' }).click()

  await review(page, 'Branch')
  const author = diff.getByRole('group', { name: 'Why this line is here' })
  await diff.getByText("const first = 'a'").hover()
  await expect(author).toContainText('No turn')
  await diff.getByText("const first = 'b'").hover()
  await expect(author).toContainText('../one')
  await inspectScreen(desktop, 'line-author')
  await lineNumber(diff, 1).click({ position: { x: 6, y: 10 } })
  await diff.getByRole('button', { name: 'Go to the turn that wrote this' }).click()
  await expect(diff).toBeHidden()
  await expect(page.locator('article.marked')).toContainText('../one')
})

test('the keyboard alone walks a diff, unfolds it, comments and finds a line’s turn, and no comment is lost', async ({
  desktop,
  model,
}) => {
  const long = (last: string): string => `${'// filler\n'.repeat(400)}${source('a', last)}`
  await desktop.write('a.ts', source('a', 'z'))
  await desktop.write('b.ts', `old\n${long('z')}`)
  await turnWriting(desktop, 'one', { 'a.ts': source('b', 'y'), 'b.ts': `new\n${long('y')}` })
  let page = await desktop.open(desktop.directory)
  const press = async (...keys: string[]): Promise<void> => {
    for (const key of keys) await page.keyboard.press(key)
  }
  const comment = async (text: string): Promise<void> => {
    await press('Enter')
    await expect(page.getByRole('textbox', { name: 'Comment', exact: true })).toBeFocused()
    await page.keyboard.type(text)
  }
  let diff = await review(page, 'Last turn')
  const cursor = diff.locator('.diff-lines [aria-live]')

  await expect(diff.getByRole('button', { name: 'Revert hunk 2' })).toBeVisible()
  await expect(diff.getByRole('button', { name: 'a.ts' })).toBeFocused()
  await press('ArrowRight')
  await expect(cursor).toHaveText("Removed line 1: const first = 'a'")
  await press('ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowDown')
  await expect(cursor).toHaveText('Line 27: // line 27')
  await press('e')
  await expect(diff.locator('[data-line="15"]')).toBeVisible()
  await press('ArrowUp', 'ArrowUp')
  await comment('An unfolded line.')
  await press('Escape', 'ArrowLeft', 'ArrowDown')

  await expect(diff.getByLabel('Lines of b.ts').locator('[data-line="431"]').first()).toBeAttached()
  await press('ArrowRight', 'e', 'n', 'ArrowDown')
  await expect(diff.locator('[data-line="431"][data-line-type="change-addition"]')).toBeInViewport()
  await comment('Half a thou')
  await expect.poll(async () => JSON.stringify(await hostOf(desktop).review.drafts())).toContain('Half a thou')

  await desktop.write('b.ts', 'rewritten\n')
  page = await crashAndRestart(desktop)
  diff = await review(page, 'Branch')
  await expect(diff.getByText('An unfolded line.')).toBeVisible()
  await press('ArrowDown', 'ArrowDown')
  await expect(diff.getByLabel('Comment on b.ts:431')).toHaveValue('Half a thou')
  await inspectScreen(desktop, 'review-comments')
  await diff.getByRole('button', { name: 'Send 2 comments' }).press('Enter')
  await expect
    .poll(() => model.requests.map(({ messages }) => textOf(messages.at(-1))).join())
    .toContain(
      "a.ts:25\n> // line 25\nAn unfolded line.\n\nb.ts:431 (in an earlier version)\n> const last = 'y'\nHalf a thou",
    )
  await expect
    .poll(async () => JSON.stringify(await hostOf(desktop).review.drafts()))
    .not.toMatch(/Half a thou|An unfolded/)

  await press('ControlOrMeta+Shift+D')
  await expect(diff.getByLabel('Lines of a.ts')).toBeVisible()
  await press('ArrowRight', 't')
  await expect(toastOf(page, 'No turn wrote this line')).toBeVisible()
  await press('ArrowDown', 't')
  await expect(page.locator('article.marked')).toContainText('../one')

  await desktop.clickMenu('shortcuts')
  await expect(page.getByRole('dialog')).toContainText(/In a diff.*Comment on the Line.*In the graph/)
})
