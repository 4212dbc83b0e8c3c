import { hostOf, inspectScreen, openProject, send } from '../support/screens.ts'
import { expect, test } from '../support/window.ts'

test("a project's commands are taken with one click, and a revert of its lock file offers to install", async ({
  desktop,
}) => {
  await desktop.write('.gitignore', 'node_modules/\n')
  await desktop.write('package.json', '{ "name": "shop", "scripts": { "dev": "vite", "test": "vitest" } }')
  await desktop.write('package-lock.json', '{ "name": "shop", "lockfileVersion": 3, "packages": {} }\n')
  await desktop.repo()
  const page = await openProject(desktop)
  const api = hostOf(desktop)
  const { id: projectId } = (await api.projects.open({ directory: desktop.directory })).project

  await send(page, '!echo >>package-lock.json')
  await expect.poll(async () => (await api.operations.list({ projectId })).at(0)?.kind).toBe('turn')
  await expect.poll(async () => (await api.host.status()).runningTurns).toBe(0)
  await api.operations.revert({ id: (await api.operations.list({ projectId }))[0]!.commitId! })
  const offer = page.locator('.notice', { hasText: 'package-lock.json changed since the last install.' })
  await expect(offer).toContainText('npm install --no-save')
  await expect(page.getByText('npm run dev -- --port $PLEACH_PORT')).toBeVisible()
  await inspectScreen(desktop, 'proposals')

  await page.getByRole('button', { name: 'Use these' }).click()
  await expect.poll(async () => (await api.projects.settings({ projectId })).inForce.checkCommand).toBe('npm test')
  await expect(page.getByRole('button', { name: 'Use these' })).toBeHidden()

  await desktop.write('.npmrc', 'offline=true\naudit=false\nupdate-notifier=false\n')
  await offer.getByRole('button', { name: 'Install', exact: true }).click()
  const { id: workspaceId } = (await api.projects.open({ directory: desktop.directory })).workspace
  await expect.poll(async () => (await api.worktrees.log({ workspaceId })).setup).toContain('up to date')
  await expect.poll(() => api.worktrees.installOffer({ workspaceId })).toBeNull()
  await expect(offer).toBeHidden()
})
