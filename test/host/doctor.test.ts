import { chmod, readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { deflateSync } from 'node:zlib'
import { expect, onTestFinished } from 'vitest'
import type { Check } from '../../shared/contract/host.ts'
import { pleach, pleachJson } from '../support/cli.ts'
import { startScriptedModel } from '../support/model.ts'
import { testInOwnHost as test, type TestProject } from '../support/project.ts'

async function doctor(project: TestProject): Promise<{ exitCode?: number; checks: Record<string, string> }> {
  const { exitCode, value } = await pleachJson(project, 'doctor')
  return {
    exitCode,
    checks: Object.fromEntries(value.map(({ name, status, text }: Check) => [name, `${status}: ${text}`])),
  }
}

test("doctor reports on a sound installation with the caller's keys, and prints none", async ({ project }) => {
  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env, { OPENAI_API_KEY: 'made-up-key-value' })
  await project.repo()
  await project.exec('echo a >a.txt; ln -s a.txt link; mkdir empty')

  expect(await doctor(project)).toMatchObject({
    exitCode: 0,
    checks: {
      runtime: expect.stringContaining(`Node ${process.versions.node}`),
      git: expect.stringMatching(/^ok: git version/),
      keychain: expect.stringMatching(/^(ok|warning)/),
      providers: expect.stringContaining('openai (key from the environment)'),
      model: `ok: ${project.env.PLEACH_MODEL}`,
      agents: expect.stringMatching(/^ok: builtin, claude/),
      database: expect.stringMatching(/^ok: .*intact$/),
      'store of project': expect.stringMatching(/^ok: \d+\.\d MB, intact$/),
    },
  })
  expect((await pleach(project, 'doctor')).stdout).not.toContain('made-up-key-value')
  expect(model.requests).toEqual([])
})

test('doctor finds a backup whose bytes have changed', async ({ project }) => {
  await project.exec('echo right >a.txt')
  const blob = await project.git('hash-object', 'a.txt')
  const [store] = await readdir(join(project.home, 'stores'))
  const file = join(project.home, 'stores', store!, 'objects', blob.slice(0, 2), blob.slice(2))
  await chmod(file, 0o600)
  await project.write(file, deflateSync('blob 6\0wrong\n'))
  expect(await doctor(project)).toMatchObject({
    exitCode: 1,
    checks: { 'store of project': expect.stringMatching(/^failed: .*damaged/) },
  })
})

test('doctor names an old git, a missing agent and a mistake in the settings', async ({ project }) => {
  await project.write('../bin/git', '#!/bin/sh\necho git version 2.37.9\n')
  await chmod(join(project.root, 'bin/git'), 0o755)
  process.env.PATH = join(project.root, 'bin')
  await project.api.settings.set({ path: ['agent'], value: 'mine' })
  await project.write('../data/settings.json', '{ oops }')
  expect(await doctor(project)).toMatchObject({
    exitCode: 1,
    checks: {
      git: expect.stringMatching(/^failed: .*too old/),
      agents: expect.stringMatching(/^failed: .*"mine"/),
      settings: expect.stringMatching(/^failed: .*settings.json:1:3/),
      model: expect.stringMatching(/^warning/),
    },
  })
})
