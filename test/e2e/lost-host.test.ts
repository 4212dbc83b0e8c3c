import { rename, symlink } from 'node:fs/promises'
import { openHome } from '../../electron/system/home.ts'
import { connect } from '../support/connect.ts'
import { serve } from '../support/host.ts'
import { hostOf, openProject } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

test('when no host can start the window says why, and follows events again as soon as one can', async ({ desktop }) => {
  const host = await serve(desktop)
  const api = connect(host)
  const branchId = (await api.sessions.locate({ directory: desktop.directory })).branch.id
  // The window is the client of a host only while that is busy.
  await api.turns.send({ branchId, prompt: '!echo started; sleep 600' })
  const page = await openProject(desktop)
  await expect(page.getByRole('group', { name: 'Output' })).toHaveText('started')

  const { database } = openHome(desktop.env)
  await rename(database, `${database}.away`)
  // A link that leads nowhere cannot be opened, and one rename replaces it, so no host starts on an empty home.
  await symlink(`${database}.missing/file`, database)
  host.child.kill('SIGKILL')
  await expect(page.getByRole('alert')).toContainText(/database/i)
  await rename(`${database}.away`, database)
  await expect(page.getByText('Stopped', { exact: true })).toBeVisible()
  await hostOf(desktop).turns.send({ branchId, prompt: '!echo heard again' })
  await expect(page.getByRole('group', { name: 'Output' }).last()).toHaveText('heard again')
})
