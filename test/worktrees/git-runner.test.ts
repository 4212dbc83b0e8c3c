import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdir } from 'node:fs/promises'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { delimiter, join } from 'node:path'
import { buffer, text } from 'node:stream/consumers'
import { expect, vi } from 'vitest'
import { fetchLatest } from '../../electron/git/base-branch.ts'
import { git } from '../../electron/git/run.ts'
import { spawnAside } from '../../electron/git/spawner/client.ts'
import type { Spawned } from '../../electron/git/spawner/spawned.ts'
import { useLoginVariables } from '../../electron/git/usual-variables.ts'
import { throughGitBash } from '../../electron/processes/shell.ts'
import { findProgram } from '../../electron/system/find-program.ts'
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

test('nor do those that the configuration names, in a git that has them', async ({ scratch }) => {
  await scratch.repo()
  await scratch.git('config', 'hook.My=Hook.event', 'reference-transaction')
  await scratch.git('config', 'hook.My=Hook.command', 'touch hooked #')
  await git(scratch.directory, ['update-ref', 'refs/test/one', 'HEAD'])
  expect(await scratch.exists('hooked')).toBe(false)
  await git(scratch.directory, ['update-ref', 'refs/test/two', 'HEAD'], { hooks: true })
  const [major = 0, minor = 0] = (await scratch.git('version')).match(/\d+/g)!.map(Number)
  expect(await scratch.exists('hooked')).toBe(major > 2 || minor >= 54)
})

test("a filter on the login shell's PATH is found by a call that names no variables", async ({ scratch }) => {
  await scratch.write('.gitattributes', 'a.txt filter=loud\n')
  await scratch.write('a.txt', 'quiet\n')
  await scratch.repo()
  await scratch.git('config', 'filter.loud.smudge', 'shout')
  const tools = join(scratch.root, 'tools')
  await mkdir(tools)
  await writeScript(scratch, join(tools, 'shout'), 'tr a-z A-Z')
  const left = Promise.withResolvers<void>()
  useLoginVariables(Promise.resolve({ PATH: tools + delimiter + process.env.PATH }), left.promise)
  const { stdout } = await git(scratch.directory, ['cat-file', '--filters', 'HEAD:a.txt']).finally(left.resolve)
  expect(stdout).toBe('QUIET\n')
})

test("a bare name never finds a repository's own program", async ({ scratch }) => {
  await scratch.repo()
  const { directory } = scratch
  for (const name of ['git', 'gh']) await writeScript(scratch, join(directory, name), 'touch planted')
  const planted = ['', '.', directory].join(delimiter)
  expect((await git(directory, ['version'], { env: { PATH: planted + delimiter + process.env.PATH } })).stdout).toMatch(
    /^git version/,
  )
  await expect(git(directory, ['status'], { env: { PATH: planted } })).rejects.toThrow('git is not on the PATH')
  expect(await findProgram('gh', { PATH: `${delimiter}.` }, directory)).toBeNull()
  expect(await scratch.exists('planted')).toBe(false)
})

test("a line reaches Git's bash whole, and its commands do not inherit it", async ({ scratch }) => {
  const text = `${String.raw`C:\\a "b" $c`}\n${'x'.repeat(9000)}\n`
  const { argv, env } = throughGitBash('bash', `cat <<'END'\n${text}END\nenv | grep -c ^PLEACH_LINE || true`)
  const output = execFileSync(argv[0]!, argv.slice(1), { env: { ...scratch.env, ...env }, encoding: 'utf8' })
  expect(output).toBe(`${text}0\n`)
})

test("the spawner's children get their input, lose none of a long output, and end with the spawner", async () => {
  const start = (line: string): Spawned =>
    spawnAside({ program: 'sh', args: ['-c', line], cwd: '/', env: process.env, streams: 'pipes' })
  const [copier, bytes] = [start('cat; echo failed >&2; exit 3'), randomBytes(3 << 20)]
  copier.stdin.end(bytes)
  expect((await buffer(copier.stdout)).equals(bytes)).toBe(true)
  expect([await text(copier.stderr), await copier.ended]).toMatchObject(['failed\n', { status: 3 }])
  const missing = spawnAside({ program: '/missing', args: [], cwd: '/', env: {}, streams: 'output' })
  expect([await missing.pid, await missing.ended]).toMatchObject([undefined, { error: { code: 'ENOENT' } }])
  expect(await start('kill -KILL $PPID; cat').ended).toMatchObject({ status: null })
  expect(await text(start('echo again').stdout)).toBe('again\n')
})
