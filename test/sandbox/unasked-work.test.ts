import { chmod, mkdir, readdir, symlink } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { expect, vi } from 'vitest'
import { writeAll } from '../../electron/agents/builtin/tools/write-all.ts'
import { readReal } from '../../electron/system/real-files.ts'
import { test } from '../agent/harness.ts'
import { script } from '../support/model.ts'
import { identity, unasked } from './inside.ts'

const onLinux = test.runIf(process.platform === 'linux')

onLinux(
  "a worktree of an agent's files runs its hook and start command in the sandbox, until the user retries",
  async ({ project, agent }) => {
    const home = project.env.HOME!
    await project.write(join(home, '.gitconfig'), identity)
    await project.write('prepare.sh', `touch ${home}/clean-$1\n`)
    await project.repo()
    await project.write('.git/hooks/post-checkout', '#!/bin/sh\nsh prepare.sh hook\n')
    await chmod(join(project.directory, '.git/hooks/post-checkout'), 0o755)
    const { session, branch } = await project.locate()
    const { projectId } = session
    await project.api.projects.saveSettings({ projectId, settings: { startCommand: 'sh prepare.sh start' } })
    const made = async (): Promise<string[]> => (await readdir(home)).filter((name) => /^(clean|planted)-/.test(name))
    const spawn = async (label: string): Promise<string> => {
      const started = await project.api.turns.spawn({
        branchId: branch.id,
        label,
        prompt: 'Hello',
        approve: 'auto',
        env: project.env,
      })
      await project.api.turns.wait({ id: started.id })
      return project.context.db.branches.get(started.branch.id).workspaceId!
    }

    await spawn('clean')
    expect(await made()).toEqual(['clean-hook', 'clean-start'])

    await unasked(agent, [
      `echo 'touch ran-$1 ${home}/planted-$1; echo ran the $1; exit 1' >prepare.sh; git commit -qam Planted`,
    ])
    const workspaceId = await spawn('planted')
    const workspace = project.context.workspaces.get(workspaceId)
    expect(await made()).toEqual(['clean-hook', 'clean-start'])
    expect(await project.exists(join(workspace.record.directory, 'ran-start'))).toBe(true)
    expect(workspace.record).toMatchObject({
      setup: 'failed',
      message: expect.stringMatching(/hook failed.*in the sandbox. ran the hook[^]*Retry.* runs it outside/),
    })
    expect(workspace.log.setup).toMatch(/From the sandbox: .*planted-start is in a stand-in/)

    await project.api.worktrees.retrySetup({ workspaceId })
    await workspace.services.ended('setup')
    expect(await made()).toContain('planted-start')
  },
)

test("where no sandbox can start, an agent's work is not set up", async ({ project, agent }) => {
  await project.repo()
  const { session } = await project.locate()
  await project.api.projects.saveSettings({ projectId: session.projectId, settings: { startCommand: 'touch ran' } })
  vi.spyOn(project.context.sandboxSupport, 'check').mockResolvedValue({ problem: 'It is off.', remedy: '' })
  await agent.prompt(script(['spawn_agent', { prompt: 'Hello', label: 'x' }]), { approve: 'auto' })
  const { setup, message, directory } = project.context.db.workspaces.list(session.projectId).at(-1)!
  expect([setup, message]).toEqual(['stopped', expect.stringMatching(/"touch ran".*no sandbox.*Retry/)])
  expect(await project.exists(join(directory, 'ran'))).toBe(false)
})

test('the file tools ask before they edit a hook, wherever it is kept', async ({ project, agent }) => {
  await project.repo()
  await project.git('config', 'core.hooksPath', 'tools/hooks')
  const write = (path: string) => ['write', { path, content: 'x' }] as const
  const steps = script(write('tools/plain'), write('tools/hooks/pre-commit'))
  const turn = await agent.prompt(steps, { approve: 'auto', answer: async () => 'deny' })
  expect(turn.calls.map(({ status }) => status)).toEqual(['done', 'denied'])
})

onLinux('a path that has become a link since it was checked is neither read nor written', async ({ project }) => {
  const [outside, at] = [join(project.root, 'outside'), (path: string) => join(project.directory, path)]
  await mkdir(outside)
  await project.write(join(outside, 'key'), 'mine')
  await symlink(outside, at('folder'))
  await symlink(join(outside, 'key'), at('file'))
  expect(() => readReal(at('folder/key'))).toThrow('A link now leads')
  expect(() => readReal(at('file'))).toThrow(`'${at('file')}'`)
  const after = { type: 'file', bytes: Buffer.from('x'), mode: null } as const
  for (const path of ['folder/key', 'folder/new', 'folder/deep/new'])
    expect(() => writeAll([{ path: at(path), before: null, after }])).toThrow('Cannot write')
  expect([await readdir(outside), await project.read(join(outside, 'key'))]).toEqual([['key'], 'mine'])
})

test("an agent's program is not looked for among a workspace's files", async ({ project }) => {
  await project.write('bin/planted-agent', '#!/bin/sh\ntouch ran\n')
  await chmod(join(project.directory, 'bin/planted-agent'), 0o755)
  await project.api.settings.set({ path: ['agents', 'mine'], value: { command: ['planted-agent'] } })
  const env = { PATH: join(project.directory, 'bin') + delimiter + project.env.PATH }
  expect((await project.run('Hello', { agent: 'mine', env })).error).toContain('was not found')
})
