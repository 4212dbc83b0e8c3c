import { setUpRepository, sh } from '../git-state/judge.ts'
import { inspectScreen } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'
import { chooseAction } from './scene.ts'

test('the chat and the preview list what happens in git, and why a pushed commit stays', async ({ desktop }) => {
  await setUpRepository(desktop)
  await sh(desktop, 'git init -q --bare ../origin; git remote add origin ../origin')
  const page = await desktop.open(desktop.directory)
  for (const line of [
    'true',
    'echo 1 >a.txt; git commit -qam Release; git push -q origin main',
    'git mv b.txt c.txt; git commit -qm Rename; git tag v2',
  ])
    await desktop.pleach('exec', '--', 'sh', '-c', line)
  const turnOf = (name: string) => page.getByRole('article', { name }).first()
  const last = turnOf('git tag v2')
  await expect(last.getByRole('list', { name: 'Changes in git' })).toContainText(/with "Rename".*tag v2 made/)
  await expect(last.getByRole('group', { name: 'Changed files' }).getByRole('button')).toHaveText(['Rc.txt'])

  await chooseAction(turnOf('true'), 'Rewind to here')
  const preview = page.getByRole('dialog', { name: 'Rewind' })
  await expect(preview).toContainText(/tag v2 deleted.*pushed to origin\/main/)
  await inspectScreen(desktop, 'git-preview')
  await preview.getByRole('button', { name: 'Cancel' }).click()

  await last.getByRole('button', { name: 'Revert' }).click()
  await expect.poll(() => desktop.git('log', '-1', '--format=%s')).toBe('Release')
  await turnOf('Release').getByRole('button', { name: 'Revert' }).click()
  await expect(page.getByRole('list', { name: 'Changes in git' }).last()).toContainText('pushed to origin/main')
  expect(await desktop.git('status', '-s')).toBe(' M a.txt')
  await inspectScreen(desktop, 'git-chat')
})
