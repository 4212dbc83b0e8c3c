import { expect } from 'vitest'
import { script } from '../support/model.ts'
import { test } from './harness.ts'

test('a write into an ignored folder goes back', async ({ project }) => {
  await project.write('.gitignore', 'dist/\n')
  await project.write('dist/app.js', 'old\n')
  await project.repo()
  const { id } = await project.run(
    script(['read', { path: 'dist/app.js' }], ['write', { path: 'dist/app.js', content: 'new\n' }]),
  )
  expect(await project.read('dist/app.js')).toBe('new\n')
  await project.api.operations.revert({ id })
  expect(await project.read('dist/app.js')).toBe('old\n')
})

test('a patch applies and goes back', async ({ project }) => {
  await project.write('a.txt', 'one\ntwo\n')
  await project.write('b.txt', 'b\n')
  const files = [
    '*** Update File: a.txt',
    '@@',
    ' one',
    '-two',
    '+2',
    '*** Add File: c.txt',
    '+c',
    '*** Delete File: b.txt',
  ]
  const state = async () => [await project.read('a.txt'), await project.exists('b.txt'), await project.exists('c.txt')]
  const { id } = await project.run(
    script(['apply_patch', { patch: ['*** Begin Patch', ...files, '*** End Patch'].join('\n') }]),
  )
  expect(await state()).toEqual(['one\n2\n', false, true])
  await project.api.operations.revert({ id })
  expect(await state()).toEqual(['one\ntwo\n', true, false])
})

test("a hand edit between two calls is not the turn's", async ({ project }) => {
  await project.write('a.txt', 'a\n')
  const prompt = script(['edit', { path: 'a.txt', old: 'a', new: 'x' }], ['shell', { command: 'echo b >b.txt' }])
  const running = project.run(prompt, { approve: 'edits' })
  await expect.poll(async () => (await project.api.inbox.list()).length).toBe(1)
  await project.write('mine.txt', 'mine\n')
  const [asked] = await project.api.inbox.list()
  await project.api.inbox.answer({ id: asked!.id, decision: 'allow' })
  await project.api.operations.revert({ id: (await running).id })
  expect([await project.read('a.txt'), await project.exists('b.txt')]).toEqual(['a\n', false])
  expect(await project.read('mine.txt')).toBe('mine\n')
})

test('what the model has read is remembered across a restart', async ({ project }) => {
  await project.write('a.txt', 'one\n')
  await project.run(script(['read', { path: 'a.txt' }]))
  await project.restart()
  await project.write('a.txt', 'mine\n')
  await project.run(script(['write', { path: 'a.txt', content: 'stale\n' }]))
  expect(await project.read('a.txt')).toBe('mine\n')
})

test("a key that is set never comes back in a provider's status", async ({ project }) => {
  await project.restart()
  await project.api.models.setKey({ provider: 'openai', key: 'made-up-stored-key' })
  const status = await project.api.models.providers()
  await project.api.models.setKey({ provider: 'openai', key: null })
  expect(status.providers.find(({ provider }) => provider === 'openai')?.key).toBe(
    status.keychainProblem === null ? 'keychain' : 'memory',
  )
  expect(JSON.stringify(status)).not.toContain('made-up')
  await expect(project.api.models.list({ provider: 'openai' })).rejects.toThrow('needs a key')
})

test.runIf(process.platform === 'linux')(
  'a keychain that cannot be read is named, with its own error',
  async ({ project }) => {
    // A scratch environment names no session bus.
    const { keychainProblem } = await project.api.models.providers()
    expect(keychainProblem).toMatch(/bus|secret|platform/i)
    await expect(project.run('Hi', { model: 'openai/gpt-5' })).rejects.toThrow(`could not be read (${keychainProblem})`)
  },
)
