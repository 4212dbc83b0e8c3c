import { chmod, rename, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import type { Locator } from 'playwright'
import { hostOf, inspectScreen, openProject, resize } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'
import { branchTip, showView } from './graph-gestures.ts'
import { review, turnWriting } from './review-gestures.ts'

const added = (diff: Locator): Locator => diff.locator('[data-line][data-line-type="change-addition"]')
const numbered = (word: string): string => Array.from({ length: 30_000 }, (_, line) => `${word} ${line}\n`).join('')

test('files in odd encodings, shapes and names show what changed in them', async ({ desktop }) => {
  const named = `docs/a folder with a long name/and another below it/“quoted” it's 日本語 עברית.md`
  const files: Record<string, [before: string | Buffer, after: string | Buffer, shown: string | RegExp]> = {
    'crlf.txt': ['a\r\nb\r\n', 'a\r\nc\r\n', 'c'],
    'latin-1.txt': [Buffer.from('thé\n', 'latin1'), Buffer.from('café\n', 'latin1'), 'café'],
    'utf-16.txt': [Buffer.from('\uFEFFa\nb\n', 'utf16le'), Buffer.from('\uFEFFa\n語\n', 'utf16le'), '語'],
    'patch.diff': ['-- a\n@@ -1 +1 @@\n', '++ b\n@@ -1 +1 @@\n', '++ b'],
    [named]: ['# Old\n', '# New\n', '# New'],
    'minified.js': ['f()\n', `${'g(1);'.repeat(200_000)}\n`, /^g\(1\);/],
    'rewritten.lock': [numbered('old'), `first\n${numbered('new')}`, /^new \d+/],
    'ends.txt': ['a\r\nb\r\n', 'a\nb\n', 'b'],
    'bom.txt': ['a\n', '\uFEFFa\n', /a/],
    'unended.txt': ['a\n', 'a', 'a'],
  }
  for (const [path, [before]] of Object.entries(files)) await desktop.write(path, before)
  await desktop.write('recoded.txt', Buffer.from('thé\n', 'latin1'))
  await desktop.write('run.sh', 'echo hello\n')
  await desktop.repo()
  for (const [path, [, after]] of Object.entries(files)) await desktop.write(path, after)
  await desktop.write('recoded.txt', 'thé\n')
  await desktop.write('empty.txt', '')
  await chmod(join(desktop.directory, 'run.sh'), 0o755)
  await symlink('crlf.txt', join(desktop.directory, 'shortcut'))
  const page = await openProject(desktop)
  const diff = await review(page, 'Uncommitted')
  const choose = (path: string): Promise<void> => diff.getByRole('navigation').getByTitle(path).click()

  for (const [path, [, , shown]] of Object.entries(files)) {
    await choose(path)
    await diff.getByLabel(`Lines of ${path}`).press('End')
    await expect(added(diff).last(), path).toHaveText(shown)
  }
  const notes = {
    'unended.txt': 'No newline at end of file',
    'ends.txt': 'Line ends change from CRLF to LF.',
    'bom.txt': 'A byte order mark is added.',
    'recoded.txt': 'Only the encoding changes.',
    'empty.txt': 'Empty file',
    shortcut: 'A link to crlf.txt',
    'run.sh': 'mode 644 → 755',
  }
  for (const [path, note] of Object.entries(notes)) {
    await choose(path)
    await expect(diff.getByText(note).first()).toBeVisible()
  }
  await resize(desktop, 900, 600)
  await choose(named)
  await diff.getByRole('radio', { name: 'Split' }).click()
  await diff.getByLabel(`Lines of ${named}`).press('End')
  await added(diff).hover()
  await inspectScreen(desktop, 'review-small')
  await diff.getByRole('button', { name: 'Comment on this line' }).click()
  await expect(diff.getByRole('textbox', { name: 'Comment' })).toBeFocused()
})

test('a turn of 2,000 files is listed by the page, filtered, and stepped through', async ({ desktop }) => {
  const make = "for (let n = 1000; n < 3000; n++) require('fs').writeFileSync(`f${n}.txt`, `file ${n}\\n`)"
  await desktop.pleach('exec', '--', process.execPath, '-e', make)
  const page = await openProject(desktop)
  const diff = await review(page, 'Last turn')
  await diff.getByRole('button', { name: 'f1199.txt' }).click()
  await page.keyboard.press('ArrowDown')
  await expect(added(diff)).toHaveText('file 1200')
  await expect(diff.getByRole('button', { name: 'Show more (1,600 left)' })).toBeAttached()

  await diff.getByLabel('Filter files').fill('f299')
  await expect(diff).toContainText('10 of 2,000 files')
  await expect(added(diff)).toHaveText('file 2990')
  await inspectScreen(desktop, 'review-filter')
  await diff.getByLabel('Filter files').fill('nothing')
  await expect(diff).toContainText('No file matches')
})

test('the graph, the panes and the previews say when they are empty, loading or failing', async ({ desktop }) => {
  await desktop.repo()
  const page = await openProject(desktop)
  const details = page.getByRole('region', { name: 'Details' })
  const dialog = page.getByRole('dialog')
  await showView(page, 'Graph')
  await expect(page.locator('.graph-pane')).toContainText('No turns yet')
  await page.getByRole('button', { name: 'Details', exact: true }).click()
  const empty = { Commit: 'No commit', Context: 'No context yet', History: 'Nothing to undo', Changes: 'No turns yet' }
  for (const [name, text] of Object.entries(empty)) {
    await details.getByRole('tab', { name }).click()
    await expect(details).toContainText(text)
  }
  await inspectScreen(desktop, 'graph-empty')
  await desktop.clickMenu('merge')
  await expect(dialog).toContainText('Nothing to merge yet')
  await page.keyboard.press('Escape')
  await desktop.clickMenu('review')
  await expect(dialog).toContainText('No changed files')
  await page.keyboard.press('Escape')
  await details.getByRole('radio', { name: 'Uncommitted' }).click()
  await expect(details).toContainText('No changed files')

  // Git runs this filter to read the committed file, which lets the test hold a diff back, or fail it.
  const gate = `until [ -f "${desktop.beside}/go" ]; do sleep 0.05; done; [ -f "${desktop.beside}/works" ] && cat`
  await desktop.write('.gitattributes', 'a.txt filter=gate\n')
  await desktop.write('a.txt', 'old\n')
  await desktop.repo()
  for (const [key, value] of Object.entries({ smudge: gate, clean: 'cat', required: 'true' }))
    await desktop.git('config', `filter.gate.${key}`, value)
  await desktop.write('a.txt', 'new\n')
  await details.getByRole('button', { name: 'Review' }).click()
  await expect(dialog.getByRole('status')).toHaveText('Loading…')
  await desktop.write('../go', '')
  await expect(dialog.getByRole('alert')).toContainText('gate')
  await desktop.write('../works', '')
  await dialog.getByRole('button', { name: 'Try again' }).click()
  await expect(added(dialog)).toHaveText('new')
  await page.keyboard.press('Escape')

  await turnWriting(desktop, 'one', { 'b.txt': 'b\n' })
  await expect(details.getByRole('button', { name: 'b.txt' })).toBeVisible()
  const api = hostOf(desktop)
  const branchId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  await api.turns.wait(await api.turns.spawn({ branchId, label: 'red', prompt: '!touch red.txt' }))
  await expect(branchTip(page, 'red')).toContainText('Done')
  await rename(desktop.directory, `${desktop.directory}-moved`)
  await desktop.clickMenu('merge')
  await expect(dialog.getByRole('alert')).toContainText(desktop.directory)
  await expect(dialog.getByRole('button', { name: 'Merge', exact: true })).toBeDisabled()
  await rename(`${desktop.directory}-moved`, desktop.directory)
  await dialog.getByRole('button', { name: 'Try again' }).click()
  await expect(dialog).toContainText('1 file to change')
})
