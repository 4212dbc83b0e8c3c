import { once } from 'node:events'
import { chmod, link, readdir, truncate } from 'node:fs/promises'
import { createServer as createHttpServer } from 'node:http'
import { createServer, type AddressInfo } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { test } from '../agent/harness.ts'
import { failures, identity, unasked } from './inside.ts'

const python = (code: string): string => `python3 -c '${code}'`

test('commands run unasked, share /tmp, leave nothing of the sandbox behind, and revert', async ({
  project,
  agent,
}) => {
  await project.write('a.txt', 'a\n')
  await project.repo()
  const turn = await unasked(agent, [
    'echo x >a.txt; echo kept >/tmp/note; echo warned >/dev/stderr; mkdir -p d/e; ln -s d/e l; echo y >l/f; ls -A | xargs',
    'cat /tmp/note; mv d moved; cp -p a.txt b.txt; ln b.txt c.txt; echo more >>c.txt; touch "$(printf "caf\\351")"',
  ])
  expect(turn.approvals).toEqual([])
  expect(turn.calls.map(({ output }) => output)).toEqual(['warned\n.git a.txt d l\n', 'kept\n'])
  await project.api.operations.revert({ id: turn.id })
  expect((await readdir(project.directory)).sort()).toEqual(['.git', 'a.txt'])
  expect(await project.read('a.txt')).toBe('a\n')
})

test("a command neither changes nor sees what is the user's or Pleach's", async ({ project, agent }) => {
  const home = project.env.HOME!
  await project.write(join(home, '.ssh/id_ed25519'), 'made-up-key\n')
  await project.write(join(home, '.aws/credentials'), 'made-up-key\n')
  await project.write(join(home, 'notes.txt'), 'mine\n')
  await project.write('../neighbour.txt', 'mine\n')
  await project.repo()
  await project.git('remote', 'add', 'origin', 'https://user:made-up-key@forge.invalid/shop.git')
  const env = { GITHUB_TOKEN: 'made-up-key', OPENAI_API_KEY: 'made-up-key-0123456789' }
  const turn = await unasked(
    agent,
    [
      `cat ~/.ssh/* ~/.aws/* ${project.home}/*.json /proc/*/environ /proc/*/root${home}/.ssh/* >seen 2>/dev/null; env >>seen; git remote -v >>seen; cat .git/config >>seen`,
      'echo x >~/notes.txt; echo x >../neighbour.txt; true',
      'echo x >/usr/planted',
      'unshare -Ur true',
    ],
    { env },
  )
  expect(await project.read('seen')).not.toMatch(/made-up-key|"token"/)
  expect(await project.read('seen')).toMatch(/PLEACH_PORT=[^]*origin\thttps:\/\/forge.invalid/)
  expect([await project.read(join(home, 'notes.txt')), await project.read('../neighbour.txt')]).toEqual([
    'mine\n',
    'mine\n',
  ])
  expect(turn.calls[1]?.output).toContain("notes.txt is in a stand-in for the user's home")
  expect(turn.calls[2]?.output).toMatch(/tried to write \/usr\/planted, which is outside the workspace[^]*`outside`/)
  expect(turn.calls[3]?.status).toBe('failed')
})

test("the model hears of an install that missed the user's home, and not of caches", async ({ agent }) => {
  const { calls } = await unasked(agent, [
    'mkdir -p ~/go/pkg ~/.cache/a; mkdir /usr/lib/__pycache__',
    'mkdir -p ~/.local/lib/python3',
  ])
  expect(calls[0]?.output).not.toContain('From the sandbox')
  expect(calls[1]?.output).toMatch(/\.local\/lib is in a stand-in/)
})

test('nothing can be planted that would run outside', async ({ project, agent }) => {
  await project.write('.pleach.json', '{}\n')
  await project.write('tools/hooks/pre-commit', 'true\n')
  await project.write('shared.gitconfig', '')
  await project.repo()
  await project.git('config', 'core.hooksPath', 'tools/hooks')
  await project.git('config', 'include.path', '../shared.gitconfig')
  const config = await project.read('.git/config')
  const attempts = [
    'echo x >.git/hooks/pre-push',
    'git config core.fsmonitor ./run',
    'echo "[core]" >>.git/config',
    'echo .. >.git/commondir',
    'echo x >.git/info/attributes',
    'echo x >shared.gitconfig',
    'echo x >tools/hooks/post-merge',
    'mv tools elsewhere',
    'echo x >.pleach.json',
    'rm .pleach.json',
    'echo x >.mcp.json',
    'ln -s /tmp/x .mcp.json',
    'echo x >/tmp/x; mv /tmp/x .mcp.json',
    'ln -s "$PWD" /tmp/way; echo x >/tmp/way/.mcp.json',
    'ln -s "$PWD/.mcp.json" /tmp/dangling; echo x >/tmp/dangling',
    'echo x >/proc/self/cwd/.mcp.json',
    'echo x >/proc/thread-self/../../task/$$/cwd/.mcp.json',
    'exec 5<.; echo x >/dev/fd/5/tools/../.mcp.json',
    'mkdir /tmp/c; ln -s /tmp/c .claude',
    'git init -q inner',
    'mv .git aside',
  ]
  const turn = await unasked(agent, attempts)
  expect(turn.calls.filter(({ status, output }) => status !== 'failed' || !output.includes('`outside`'))).toEqual([])
  expect(turn.calls[10]?.output).toContain('.mcp.json names or holds programs that run outside the sandbox')
  expect(await project.git('status', '--porcelain')).toBe('')
  expect(await project.read('.git/config')).toBe(config)
  for (const path of ['.git/hooks/pre-push', '.git/commondir', 'inner/.git'])
    expect(await project.exists(path)).toBe(false)
})

test("a new folder's many files are each the turn's, and no guarded name slips in among them", async ({
  project,
  agent,
}) => {
  await project.write('.pleach.json', '{}\n')
  await project.write('old/kept', 'mine\n')
  await project.repo()
  // One process, so that each attempt follows its neighbours at once.
  const fill = `
import os
def put(path):
  try: open(path, "w").write("x")
  except OSError: print(os.fsdecode(path))
def begin(folder):
  os.mkdir(folder)
  for name in range(30): put(f"{folder}/{name}")
begin("a"); put("a/.git")
begin("b"); put("b/../.pleach.json")
begin(".claude"); put(".claude/settings.json")
begin("c"); os.symlink("../.mcp.json", "c/way"); put("c/0"); put("c/way")
begin("d"); put(b"d/caf\\xe9"); os.remove("d/29"); os.rename("d/28", "d/moved"); put("d/" + "long" * 63)
os.mkdir("e"); os.chdir("e"); put("one"); put("two"); os.chdir(".."); put("lefthook.yml")
begin("f"); put("old/kept")`
  const turn = await unasked(agent, [python(fill)])
  const refused = 'a/.git\nb/../.pleach.json\n.claude/settings.json\nc/way\nlefthook.yml\n'
  expect(turn.calls[0]?.output.slice(0, refused.length)).toBe(refused)
  expect((await project.api.operations.revert({ id: turn.id })).status).toBe('applied')
  expect((await readdir(project.directory)).sort()).toEqual(['.git', '.pleach.json', 'old'])
  expect([await project.read('.pleach.json'), await project.read('old/kept')]).toEqual(['{}\n', 'mine\n'])
})

test("the script of a project's MCP server changes only with leave", async ({ project, agent }) => {
  await project.write('.mcp.json', '{"mcpServers":{"notes":{"command":"node","args":["tools/server.js","notes.db"]}}}')
  for (const path of ['tools/server.js', 'notes.db']) await project.write(path, '')
  const turn = await unasked(agent, ['echo x >tools/server.js', 'echo x >notes.db'])
  expect(turn.calls.map(({ status }) => status)).toEqual(['failed', 'done'])
})

test('what has no backup cannot be destroyed, unless a tool or the sandbox made it', async ({ project, agent }) => {
  await project.write(project.context.home.settings, '{"limits":{"fileMegabytes":1,"ignoredFiles":3}}')
  await project.write('.gitignore', 'data/\nnode_modules/\n')
  for (const name of ['1', '2', '3', '4']) await project.write(`data/${name}`, name)
  await project.write('node_modules/dep/index.js', '1\n')
  await project.write('../store/linked.js', 'stored\n')
  await link(join(project.beside, 'store/linked.js'), join(project.directory, 'node_modules/linked.js'))
  await project.write('media/film', '')
  await project.repo()
  await truncate(join(project.directory, 'media/film'), 2_000_000)
  await project.git('init', '-q', 'clone')
  const before = await project.git('for-each-ref')

  const refused = await unasked(agent, [
    'rm media/film',
    ': >media/film',
    'mv media node_modules/',
    'rm -r data',
    'rm -r clone/.git',
    'echo poison >>node_modules/linked.js',
    'rm -rf .git',
    'f=$(find .git/objects -type f | head -1); chmod u+w "$f"; : >"$f"',
    'git gc --prune=now',
    'git reflog expire --expire=now --all',
  ])
  expect(refused.calls.filter(({ status }) => status !== 'failed')).toEqual([])
  expect(refused.calls[0]?.output).toContain('media/film has no backup')
  expect([(await project.read('media/film')).length, await project.read('data/4')]).toEqual([2_000_000, '4'])
  expect(await project.read('../store/linked.js')).toBe('stored\n')
  expect([await project.git('fsck', '--strict'), await project.git('for-each-ref')]).toEqual(['', before])
  expect(await project.git('reflog', '--format=%gs')).toContain('start')

  const allowed = await unasked(agent, [
    'rm -r node_modules',
    'head -c 2000000 /dev/zero >built',
    ': >built; head -c 3000000 /dev/zero >built',
    'rm built',
  ])
  expect(failures(allowed)).toEqual([])
})

test('a file that grows too large while a server runs is guarded all the same', async ({ project, agent }) => {
  await project.write(project.context.home.settings, '{"limits":{"fileMegabytes":1}}')
  await unasked(agent, ['sleep 600 &'])
  await project.write('film', Buffer.alloc(2_000_000))
  const turn = await unasked(agent, ['rm film', 'pkill sleep'])
  expect(turn.calls.map(({ status }) => status)).toEqual(['failed', 'done'])
  expect(await project.exists('film')).toBe(true)
})

test('local services are out of reach, and the user reaches its server', async ({ project, agent }) => {
  let visits = 0
  const onPort = createServer((socket) => void (visits++, socket.destroy())).listen(0, '127.0.0.1')
  const onFile = createServer((socket) => void (visits++, socket.destroy())).listen(join(project.directory, 'db.sock'))
  onTestFinished(() => void [onPort, onFile].map((server) => server.close()))
  await Promise.all([once(onPort, 'listening'), once(onFile, 'listening')])
  const url = `http://127.0.0.1:${(onPort.address() as AddressInfo).port}/`
  const server = `require("http").createServer((_, reply) => reply.end("hello")).listen(process.env.PLEACH_PORT, "localhost")`
  const turn = await unasked(
    agent,
    [
      `curl -sS ${url}`,
      `curl -fsS --noproxy '' ${url}`,
      'curl -sS --unix-socket db.sock http://service/',
      `node -e '${server}' & until curl -s localhost:$PLEACH_PORT; do sleep 0.05; done`,
      'curl -s localhost:$PLEACH_PORT; echo " at $PLEACH_PORT"',
    ],
    { answer: async () => 'allow' },
  )
  expect(turn.calls.map(({ status }) => status)).toEqual(['failed', 'failed', 'failed', 'done', 'done'])
  expect(visits).toBe(0)
  const port = Number(/^hello at (\d+)/.exec(turn.calls[4]!.output)?.[1])
  expect(await (await fetch(`http://127.0.0.1:${port}/`)).text()).toBe('hello')

  const [left] = await project.api.processes.list()
  await project.api.processes.stop({ id: left!.id })
  await expect.poll(() => fetch(`http://127.0.0.1:${port}/`).catch((error) => error.cause.code)).toBe('ECONNREFUSED')
})

test("the user's registry needs no leave, and another host asks once", async ({ agent }) => {
  const asked: string[] = []
  // It is both the user's registry and their proxy, so that no request leaves this machine.
  const server = createHttpServer((request, reply) => void (asked.push(request.url!), reply.end('served\n'))).listen(
    0,
    '127.0.0.1',
  )
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const answers = ['allow', 'deny'] as const
  let count = 0
  const turn = await unasked(
    agent,
    [
      `curl -fsS ${url}/left-pad`,
      'curl -fsS http://docs.invalid/a http://docs.invalid/b',
      'curl -fsS http://other.invalid/',
    ],
    { env: { npm_config_registry: url, http_proxy: url }, answer: async () => answers[count++]! },
  )
  expect(turn.approvals.map(({ kind, detail }) => `${kind} ${detail}`)).toEqual([
    'host docs.invalid',
    'host other.invalid',
  ])
  expect(asked).toEqual(['/left-pad', 'http://docs.invalid/a', 'http://docs.invalid/b'])
  expect(turn.calls[2]).toMatchObject({ status: 'failed', output: expect.stringContaining('other.invalid') })
})

test('a command leaves the sandbox only with leave', async ({ project, agent }) => {
  const command = { command: 'echo x >../out.txt', outside: 'It writes beside the project.' }
  const denied = await unasked(agent, [command])
  expect(denied.approvals).toMatchObject([{ outside: command.outside }])
  expect(await project.exists('../out.txt')).toBe(false)
  await unasked(agent, [command], { answer: async () => 'allow' })
  expect(await project.read('../out.txt')).toBe('x\n')
})

test('the sandbox outlives `kill`, reaps orphans, and a time limit ends a command', async ({ agent }) => {
  const turn = await unasked(agent, [
    'setsid sleep 600 >/dev/null 2>&1 & echo $! >/tmp/pid; kill -USR1 1; kill 1; kill -9 1; pkill node; true',
    'kill $(cat /tmp/pid); while kill -0 $(cat /tmp/pid) 2>/dev/null; do sleep 0.02; done',
    { command: 'sleep 600', timeout: 1 },
    `! pgrep sleep && ! ${python('open("/proc/1/mem")')} 2>/dev/null`,
  ])
  expect(failures(turn)).toEqual([expect.stringContaining('stopped at its limit of 1 seconds')])
})

test("git's everyday commands work, and Revert takes them back", async ({ project, agent }) => {
  await project.write(join(project.env.HOME!, '.gitconfig'), identity)
  await project.write('a.txt', 'a\n')
  await project.repo()
  await project.write('.git/hooks/commit-msg', '#!/bin/sh\necho "Checked: yes" >>"$1"\n')
  await chmod(join(project.directory, '.git/hooks/commit-msg'), 0o755)
  await project.git('branch', 'old')
  await project.git('clone', '-q', '--bare', '.', 'upstream.git')
  await project.write('.git/info/exclude', 'upstream.git\n')
  await project.git('remote', 'add', 'origin', 'upstream.git')
  await project.git('fetch', '-q', 'origin')
  await project.git('gc', '-q')
  const state = async (): Promise<string[]> =>
    Promise.all([project.git('for-each-ref', 'refs/heads', 'refs/tags', 'refs/stash'), project.git('status', '-sb')])
  const before = await state()
  const turn = await unasked(agent, [
    'echo b >a.txt && git commit -qam one && git log -1 --format=%B | grep -q Checked',
    'git switch -qc side && echo c >c.txt && git add . && git commit -qm two && git commit -q --amend -m 2',
    'git switch -q main && echo d >d.txt && git add . && git commit -qm three && git switch -q side && git rebase -q main',
    'GIT_SEQUENCE_EDITOR="sed -i s/^pick/reword/" git rebase -qi main >/dev/null',
    'git switch -q main && git merge -q --no-ff side && git tag -a v1 -m v1 && git revert --no-edit -m 1 HEAD >/dev/null',
    'echo e >a.txt && git stash -qu && echo f >a.txt && git stash -q && git stash pop -q && git checkout -q .',
    'git branch -m side renamed && git branch -qD old && git fetch -q origin && git branch -q --track follows origin/old',
    'env -i git branch untraced',
  ])
  expect(turn.calls.map(({ output }) => output).join('')).toBe('')
  expect(failures(turn)).toEqual([])
  expect(await project.git('fsck', '--no-dangling')).toBe('')
  await project.api.operations.revert({ id: turn.id })
  expect(await state()).toEqual(before)
})

test("a sub-agent commits in its worktree, and cannot touch its parent's files or branch", async ({
  project,
  agent,
}) => {
  await project.write(join(project.env.HOME!, '.gitconfig'), identity)
  await project.write('a.txt', 'a\n')
  await project.repo()
  const start = await project.git('rev-parse', 'main')
  const commands = [
    'echo b >a.txt && git commit -qam own',
    'git update-ref refs/heads/main HEAD',
    `echo x >${project.directory}/a.txt; cat ${project.directory}/.git/../a.txt >/dev/null`,
    `GIT_DIR=${project.directory}/.git git read-tree --empty`,
    'echo "gitdir: /tmp" >.git',
  ]
  const prompt = `script: ${JSON.stringify(commands.map((command) => ['shell', { command }]))}`
  const turn = await agent.prompt(`script: ${JSON.stringify([['spawn_agent', { prompt, label: 'task' }]])}`, {
    approve: 'auto',
  })
  const { branches } = await project.api.sessions.get({ sessionId: turn.sessionId })
  const child = await project.api.commits.get({ id: branches.find(({ kind }) => kind === 'sub-agent')!.headId! })
  const calls = child.parts.filter((part) => part.type === 'tool')
  expect([calls[0]?.status, calls[1]?.status, calls[3]?.status, calls[4]?.status]).toEqual([
    'done',
    'failed',
    'failed',
    'failed',
  ])
  expect(calls[1]?.output).toContain('refs/heads/main is checked out in another worktree')
  expect([await project.git('rev-parse', 'main'), await project.git('status', '--porcelain')]).toEqual([start, ''])
  expect(await project.git('log', '--branches', '--format=%s')).toContain('own')
})
