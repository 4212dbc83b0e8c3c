import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { expect, vi } from 'vitest'
import { fetchLatest } from '../../electron/git/base-branch.ts'
import { git } from '../../electron/git/run.ts'
import { test } from '../support/host.ts'
import { isRunning } from '../support/processes.ts'
import { otherRepository, writeScript } from './worktree-steps.ts'

test('hooks run only when they are asked for', async ({ scratch }) => {
  await scratch.repo()
  await writeScript(scratch, join(scratch.directory, '.git/hooks/reference-transaction'), 'touch hooked')
  await git(scratch.directory, ['update-ref', 'refs/test/one', 'HEAD'])
  expect(await scratch.exists('hooked')).toBe(false)
  await git(scratch.directory, ['update-ref', 'refs/test/two', 'HEAD'], { hooks: true })
  expect(await scratch.exists('hooked')).toBe(true)
})

test('an inherited GIT_DIR does not point git at another repository', async ({ scratch }) => {
  await scratch.repo()
  vi.stubEnv('GIT_DIR', join(await otherRepository(scratch, 'other', {}), '.git'))
  expect((await git(scratch.directory, ['rev-parse', '--git-dir'])).stdout).toBe('.git\n')
})

test('a git that is stopped takes its children with it', async ({ scratch }) => {
  const stop = new AbortController()
  const hanging = git(scratch.directory, ['-c', 'alias.hang=!echo $$ >p; mv p pid; exec sleep 100', 'hang'], {
    signal: stop.signal,
  })
  await expect.poll(() => scratch.exists('pid')).toBe(true)
  stop.abort()
  await expect(hanging).rejects.toThrow('it was stopped')
  const pid = Number(await scratch.read('pid'))
  await expect.poll(() => isRunning(pid)).toBe(false)
})

test('a fetch that needs a password fails without asking for one', async ({ scratch, onTestFinished }) => {
  const server = createServer((_, response) => response.writeHead(401, { 'www-authenticate': 'Basic' }).end())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  await scratch.repo()
  await scratch.git('remote', 'add', 'origin', `http://127.0.0.1:${(server.address() as AddressInfo).port}/shop.git`)
  const prompt = join(scratch.root, 'prompt')
  await writeScript(scratch, prompt, `touch '${prompt}-shown'`)
  await scratch.git('config', 'core.askPass', prompt)
  const branch = { name: 'main', remote: 'origin' }
  await expect(fetchLatest(join(scratch.directory, '.git'), branch, scratch.env)).rejects.toThrow('prompts disabled')
  expect(await scratch.exists(`${prompt}-shown`)).toBe(false)
})
