import { chmod, rm, symlink } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { notInstalled, unfit, whyRefused, type Machine } from '../../electron/sandbox/causes.ts'
import { pleachJson } from '../support/cli.ts'
import { script, startScriptedModel } from '../support/model.ts'
import { testInOwnHost as test, type TestProject } from '../support/project.ts'

const onLinux = test.runIf(process.platform === 'linux')
const refusal = 'bwrap: setting up uid map: Permission denied'
const apparmor = { '/proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1' }

function machine(files: Record<string, string>, facts: Partial<Machine> = {}): Machine {
  const read = (path: string) => files[path] ?? null
  return { platform: 'linux', arch: 'x64', release: '6.8.0-45-generic', isRoot: false, env: {}, read, ...facts }
}

const missingOn = (osRelease: string, facts = {}) => notInstalled(machine({ '/etc/os-release': osRelease }, facts))
const refusedWith = (files: Record<string, string>, facts = {}) =>
  whyRefused(machine(files, facts), '/usr/bin/bwrap', refusal)

test('each cause has its own remedy', () => {
  const expected = [
    [unfit(machine({}, { release: '5.14.0-427.el9.x86_64' })), /^null$/],
    [unfit(machine({}, { release: '5.15.167.4-microsoft-standard-WSL2', arch: 'arm64' })), /^null$/],
    [unfit(machine({}, { release: '4.4.0-19041-Microsoft' })), /WSL 1.*wsl --set-version/],
    [unfit(machine({}, { release: '5.4.0-200-generic' })), /Linux 5\.4 .*5\.14/],
    [unfit(machine({}, { arch: 'riscv64' })), /riscv64.*x64 or arm64/],
    [unfit(machine({}, { platform: 'win32' })), /Windows.*WSL 2/],
    [missingOn('ID=linuxmint\nID_LIKE="ubuntu debian"'), /`sudo apt install bubblewrap`/],
    [missingOn('ID="rocky"\nID_LIKE="rhel centos fedora"', { isRoot: true }), /`dnf install bubblewrap`/],
    [missingOn('ID="opensuse-leap"\nID_LIKE="suse opensuse"'), /zypper/],
    [missingOn('ID=homemade'), /Install the package/],
    [refusedWith(apparmor), /AppArmor.*userns,.*apparmor_parser/],
    [refusedWith({ ...apparmor, '/.dockerenv': '' }), /container.*seccomp=unconfined/],
    [refusedWith({ '/proc/sys/user/max_user_namespaces': '0' }), /sysctl -w user\.max_user_namespaces=/],
    [refusedWith({ '/proc/sys/kernel/unprivileged_userns_clone': '0' }), /unprivileged_userns_clone=1/],
    [refusedWith(apparmor, { isRoot: true }), /uid map.*security policy/],
  ] as const
  for (const [cause, words] of expected) expect(JSON.stringify(cause)).toMatch(words)
})

async function putBubblewrap(project: TestProject, folder: string, line: string): Promise<string> {
  const path = join(project.root, folder, 'bwrap')
  await project.write(path, `#!/bin/sh\n${line}\n`)
  await chmod(path, 0o755)
  return path
}

onLinux(
  'without a sandbox a command that writes asks, all say why, and a mend needs no restart',
  async ({ project }) => {
    const model = await startScriptedModel()
    onTestFinished(() => model.close())
    Object.assign(project.env, model.env)
    const broken = await putBubblewrap(project, 'host-bin', 'echo "bwrap: it is broken" >&2; exit 1')
    project.env.PATH = join(project.root, 'host-bin') + delimiter + project.env.PATH
    await project.restart()
    const why = expect.stringContaining('it is broken')

    expect(await pleachJson(project, 'doctor')).toMatchObject({
      exitCode: 0,
      value: expect.arrayContaining([{ name: 'sandbox', status: 'warning', text: why }]),
    })
    const reading = await project.run(script(['shell', { command: 'ls -a' }]), { approve: undefined, unattended: true })
    expect(reading.status).toBe('done')
    const touch = script(['shell', { command: 'touch made' }])
    expect((await pleachJson(project, 'run', touch)).value).toMatchObject({ status: 'failed', error: why, files: [] })

    const turn = project.run(touch, { approve: undefined })
    const approvals = async () => (await project.api.inbox.list()).flatMap((item) => item.approval ?? [])
    await vi.waitFor(async () => expect(await approvals()).toMatchObject([{ noSandbox: { problem: why } }]), 30_000)
    await project.api.inbox.answer({ id: (await approvals())[0]!.id, decision: 'deny', reason: 'Name it kept.' })
    expect((await turn).files).toEqual([])
    expect(JSON.stringify(model.requests.at(-1))).toContain('Name it kept.')

    await rm(broken)
    expect(await project.api.host.sandbox()).toEqual({ noSandbox: null })

    // A start that failed counts for a while, although the probe passes.
    project.context.sandboxSupport.failed('The monitor did not start.')
    expect(await project.api.host.sandbox()).toMatchObject({ noSandbox: { problem: 'The monitor did not start.' } })
    vi.setSystemTime(Date.now() + 61_000)
    onTestFinished(() => void vi.useRealTimers())
    expect(await project.api.host.sandbox()).toEqual({ noSandbox: null })
  },
)

onLinux("no bubblewrap of a project's is ever run", async ({ project }) => {
  const mark = `: > "${join(project.root, 'ran')}"`
  const planted = await putBubblewrap(project, 'project/tools', mark)
  await putBubblewrap(project, 'unopened/node_modules/.bin', mark)
  await project.write('../linked/other', '')
  await symlink(planted, join(project.root, 'linked/bwrap'))
  await project.locate()
  const folders = ['project/tools', 'unopened/node_modules/.bin', 'linked'].map((it) => join(project.root, it))
  project.env.PATH = [...folders, project.env.PATH].join(delimiter)
  await project.restart()

  expect(await project.context.sandboxSupport.check()).toEqual({ program: expect.not.stringContaining(project.root) })
  expect(await project.exists('../ran')).toBe(false)
})
