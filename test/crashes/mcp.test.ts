import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { script, startScriptedModel } from '../support/model.ts'
import { isRunning } from '../support/processes.ts'
import { test } from './killable.ts'

test("after a kill during an MCP server's call, the server is ended and what it wrote is reverted", async ({
  project,
}) => {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
  const program = [process.execPath, join(import.meta.dirname, '../protocols/notes-server.ts')]
  // It does not leave when its input ends.
  const args = ['-c', 'echo $$ >../pid; "$0" "$1"; exec sleep 600', ...program]
  await project.write('.mcp.json', JSON.stringify({ mcpServers: { notes: { command: 'sh', args } } }))
  await project.start()
  await project.api.projects.trust({ projectId: (await project.locate()).session.projectId, trusted: true })
  await project.api.settings.set({ path: ['limits', 'mcpStartSeconds'], value: 120 })
  const id = await project.send(script(['mcp__notes__hang', { path: 'half.txt' }]))
  await expect.poll(() => project.exists('half.txt')).toBe(true)
  await project.end('SIGKILL')
  await project.start()

  const pid = Number(await project.read('../pid'))
  await expect.poll(() => isRunning(pid)).toBe(false)
  expect(await project.api.commits.get({ id })).toMatchObject({ status: 'interrupted', files: [{ path: 'half.txt' }] })
  await project.api.operations.revert({ id, unsure: 'take' })
  expect(await project.exists('half.txt')).toBe(false)
})
