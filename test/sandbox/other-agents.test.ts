import { existsSync } from 'node:fs'
import { symlink, truncate } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import type { AgentAction } from '../protocols/scripted-agent.ts'
import { ask, heard, install, program } from '../protocols/scripted.ts'
import { test, type TestProject } from '../support/project.ts'
import { identity } from './inside.ts'

const onLinux = test.runIf(process.platform === 'linux')

const auto = { approve: 'auto' } as const

/** Answers the next question, once `meanwhile` has run, and gives what was asked. */
async function answer(
  project: TestProject,
  decision: 'allow' | 'deny',
  meanwhile?: () => Promise<void>,
): Promise<object> {
  await expect.poll(() => project.api.inbox.list(), { timeout: 30_000 }).toMatchObject([{ kind: 'approval' }])
  const [{ id, approval }] = (await project.api.inbox.list()) as [{ id: string; approval: object }]
  await meanwhile?.()
  await project.api.inbox.answer({ id, decision, reason: decision === 'deny' ? 'Not that.' : undefined })
  return approval
}

onLinux(
  "another agent's commands are confined, leave only by the user's leave, and revert with its edits",
  async ({ project }) => {
    await install(project)
    await project.write(join(project.env.HOME!, '.gitconfig'), identity)
    await project.write(join(project.env.HOME!, 'sign-in.json'), 'made-up-login\n')
    await project.write('both.txt', 'start\n')
    await project.repo()
    const head = await project.git('rev-parse', 'HEAD')
    const running = ask(
      project,
      [
        { write: 'both.txt', text: 'agent\n' },
        { shell: 'sleep 0.5; echo command >>both.txt; echo kept >/tmp/note; git commit -qam Both' },
        { shell: 'cat /tmp/note ~/sign-in.json; echo x >/usr/planted' },
        { shell: 'false' },
        { shell: 'cp ~/sign-in.json denied.txt', outside: 'To sign in' },
        { shell: 'cp ~/sign-in.json allowed.txt', outside: 'To sign in' },
        { write: 'both.txt', text: 'agent again\n' },
        { shell: 'git branch made; echo late >late.txt' },
      ],
      auto,
    )
    expect(await answer(project, 'deny')).toMatchObject({ outside: 'To sign in', rule: null })
    await answer(project, 'allow', () => project.write('mine.txt', 'saved meanwhile\n'))
    const turn = await running

    const results = (await heard(project, 'result')).map((result) => JSON.stringify(result))
    expect(results[1]).toMatch(/kept.*No such file.*tried to write \/usr\/planted.*`outside`/)
    expect(results[2]).not.toContain('planted')
    expect(results[3]).toContain('and said: Not that.')
    const { parts } = await project.api.commits.get({ id: turn.id })
    expect(parts.map((part) => part.type === 'tool' && part.status).join()).toBe('done,failed,failed,denied,done,done')
    expect(turn.files.map(({ path }) => path)).toEqual(['allowed.txt', 'both.txt', 'late.txt'])
    expect(await project.read('allowed.txt')).toBe('made-up-login\n')

    await project.api.operations.revert({ id: turn.id })
    expect(await project.git('rev-parse', 'HEAD')).toBe(head)
    expect(await project.git('branch', '--list', 'made')).toBe('')
    expect(await project.git('status', '--porcelain')).toBe('?? mine.txt')
  },
)

onLinux('stop ends a lent command, and the way to the shell closes with the agent', async ({ project }) => {
  await install(project)
  const turn = ask(project, [{ shell: 'echo x >begun.txt; sleep 600' }], auto)
  await expect.poll(() => project.exists('begun.txt'), { timeout: 30_000 }).toBe(true)
  await project.api.turns.stop({ branchId: (await project.locate()).branch.id })
  expect(await turn).toMatchObject({ status: 'interrupted', files: [{ path: 'begun.txt' }] })
  const [{ mcpServers }] = (await heard(project, 'session/new')) as [{ mcpServers: [{ args: string[] }] }]
  expect(await project.api.processes.list()).toEqual([])
  await project.restart()
  expect(existsSync(dirname(mcpServers[0].args.at(-1)!))).toBe(false)
})

onLinux('its own shell asks in auto, and so does an edit that runs later or has no backup', async ({ project }) => {
  await install(project)
  await project.write('.gitignore', 'data.bin\nnode_modules\n')
  await project.write('tools/hooks/pre-commit', '')
  await project.repo()
  await project.git('config', 'core.hooksPath', 'tools/hooks')
  await project.write('data.bin', '')
  await truncate(join(project.directory, 'data.bin'), 2 ** 30)
  await symlink(join(project.root, 'not-yet'), join(project.directory, 'link'))
  const saved = [{ path: join(project.context.home.outputs, 'long.txt') }]
  const paths = [
    'plain.txt',
    'link',
    'data.bin',
    'node_modules/a/index.js',
    'tools/hooks/pre-commit',
    '.opencode/tools/a.ts',
  ]
  const title = 'mcp__pleach__shell'
  const steps: AgentAction[] = [
    { ask: { toolCallId: 'saved', kind: 'read', locations: saved } },
    ...paths.map((path): AgentAction => ({ ask: { toolCallId: path, kind: 'edit', locations: [{ path }] } })),
    { ask: { toolCallId: 'own', title, kind: 'execute', rawInput: { command: 'make' } } },
  ]
  await ask(project, steps, { ...auto, unattended: true })
  const answers = (await heard(project, 'answer')).map(({ optionId }) => optionId)
  expect(answers).toEqual(['allow_once', 'allow_once', ...Array<string>(6).fill('reject_once')])
})

onLinux(
  "opencode is made to ask, Gemini CLI's title is its command, and only auto lends the shell",
  async ({ project }) => {
    await install(project)
    for (const id of ['opencode', 'gemini'])
      await project.api.settings.set({ path: ['agents', id], value: { command: program } })
    const env = { OPENCODE_PERMISSION: '{"websearch":"deny"}' }
    await ask(project, [{ listTools: true }], { agent: 'opencode', approve: 'edits', env })
    const turn = ask(project, [{ ask: { toolCallId: '1', kind: 'execute', title: 'npm test' } }], {
      agent: 'gemini',
      approve: 'ask',
    })
    expect(await answer(project, 'allow')).toMatchObject({ kind: 'shell', detail: 'npm test', rule: 'npm test' })
    await turn

    const [opencode] = await heard(project, 'started')
    expect(JSON.parse(opencode!.permission as string)).toMatchObject({
      websearch: 'deny',
      bash: 'ask',
      edit: 'ask',
      webfetch: 'ask',
      pleach_check: 'allow',
    })
    expect((await heard(project, 'tools'))[0]!.names).not.toContain('shell')
  },
)
