import { join } from 'node:path'
import { script } from '../support/model.ts'
import { hostOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'
import { openScene } from './scene.ts'

test.runIf(process.platform === 'linux')(
  'a set-up that failed in the sandbox says why, and that a retry leaves it',
  async ({ desktop }) => {
    const key = join(desktop.env.HOME!, 'licence.key')
    await desktop.write(key, 'made-up\n')
    await desktop.write('a.txt', 'a\n')
    await desktop.repo()
    const page = await openProject(desktop)
    const api = hostOf(desktop)
    const { session } = await api.sessions.locate({ directory: desktop.directory })
    const startCommand = 'date >~/last-build; cp ~/licence.key .'
    await api.projects.saveSettings({ projectId: session.projectId, settings: { startCommand } })
    await send(page, script(['spawn_agent', { prompt: 'Hello', label: 'red' }]))
    await expect.poll(() => desktop.pleach('worktree', 'list')).toMatchObject([{ setup: 'failed' }])

    await page.getByTitle('Open its chat').click()
    await page.getByRole('button', { name: 'Show log' }).click()
    const log = page.getByRole('dialog')
    await expect(log).toContainText(/From the sandbox: .*last-build is in a stand-in/)
    await inspectScreen(desktop, 'worktree-confined-set-up')
    await log.getByRole('button', { name: 'Retry outside the sandbox' }).click()
    await expect.poll(() => desktop.pleach('worktree', 'list')).toMatchObject([{ setup: 'done' }])
  },
)

test.runIf(process.platform === 'linux')(
  'a command gets none of the window’s open files and sockets',
  async ({ desktop }) => {
    const { run } = await openScene(desktop)
    await run(script(['shell', { command: 'ls /proc/self/fd >confined' }]))
    await run('!ls /proc/self/fd >observed')
    // The fourth is the folder that `ls` reads.
    for (const list of ['confined', 'observed']) expect(await desktop.read(list)).toBe('0\n1\n2\n3\n')
  },
)
