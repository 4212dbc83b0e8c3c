import * as fc from 'fast-check'
import { expect, vi } from 'vitest'
import { testInOwnHost } from '../support/project.ts'
import { modelInput, script, test, undo } from './story.ts'

test('messages typed during a turn queue, and return to the draft if Pleach quits first', async ({ project }) => {
  const branchId = (await project.locate()).branch.id
  const send = (prompt: string) => project.api.turns.send({ branchId, prompt })
  const sent = await Promise.all(['!echo 1 >>log', '!echo 2 >>log', '!echo 3 >>log'].map(send))
  await project.api.turns.wait({ id: sent[2]!.id })
  expect(await project.read('log')).toBe('1\n2\n3\n')

  await send('!sleep 600')
  await send('!echo never >log')
  await project.restart()
  expect((await project.api.branches.draft({ branchId })).returned).toMatchObject([{ text: '!echo never >log' }])
  expect(await project.read('log')).toBe('1\n2\n3\n')
})

test('a failed command is a failed turn that can still be reverted', async ({ project }) => {
  const turn = await project.exec('echo x >a.txt; exit 7')
  expect(turn).toMatchObject({ status: 'failed', error: expect.stringContaining('7') })
  await project.api.operations.revert({ id: turn.id })
  expect(await project.exists('a.txt')).toBe(false)
})

test('an empty message, or one with no model to answer it, is refused at once', async ({ project }) => {
  await expect(project.run(' ')).rejects.toMatchObject({ code: 'InvalidInputError' })
  await expect(project.run('hello')).rejects.toMatchObject({ code: 'NoModelError' })
})

test('"always allow" is remembered, and with nobody to ask the refusal names the flag', async ({
  project,
  model: _model,
}) => {
  const touch = (name: string) => script(['shell', { command: `touch ${name}` }])
  const refused = await project.run(touch('a'), { approve: 'edits', unattended: true })
  expect(refused).toMatchObject({ status: 'failed', error: expect.stringContaining('--approve all') })
  expect(await project.exists('a')).toBe(false)

  const asking = project.run(touch('a'), { approve: 'ask' })
  await vi.waitFor(
    async () => expect(await project.api.sessions.list()).toMatchObject([{ activity: 'needs-you' }]),
    60_000,
  )
  await project.api.inbox.answer({ id: (await project.api.inbox.list())[0]!.id, decision: 'always' })
  await asking
  const again = await project.run(`${touch('a')}\n`, { approve: 'ask', unattended: true })
  expect((await project.api.commits.get({ id: again.id })).parts[0]).toMatchObject({ status: 'done' })
})

test('compaction replaces the history but for pinned turns, and can be undone', async ({ project, model: _model }) => {
  const pinned = await project.run(script('Keep me.'))
  await project.run(script('Drop me.'))
  await project.api.commits.pin({ id: pinned.id, pinned: true })
  const compaction = await project.api.branches.compact({ branchId: (await project.locate()).branch.id })
  expect(compaction).toMatchObject({ kind: 'compaction', status: 'done', text: 'Done.' })
  expect(await modelInput(project)).toContain('Keep me.')
  expect(await modelInput(project)).not.toContain('Drop me.')
  await undo(project)
  expect(await modelInput(project)).toContain('Drop me.')
})

test('what a commit shows as its context is what the model was sent, whatever happens later', async ({
  project,
  model,
}) => {
  const first = await project.run(script(['write', { path: 'a.txt', content: 'a' }], 'Wrote.'))
  const seen = await project.api.commits.context({ id: first.id })
  const sent = JSON.stringify(model.requests.at(-1))
  expect(seen.system).not.toBe('')
  expect(sent).toContain(JSON.stringify(seen.system))
  expect(seen.tools.map(({ name }) => name)).toContain('apply_patch')
  await project.api.operations.revert({ id: first.id })
  expect(await project.api.commits.context({ id: first.id })).toEqual(seen)
})

test('every request is valid after any mix of stop, revert, rewind, fork, merge and compaction', async ({
  project,
  model: _model,
}) => {
  const { api } = project
  const action = fc.record({
    kind: fc.constantFrom('turn', 'stop', 'revert', 'rewind', 'fork', 'merge', 'compact', 'undo'),
    pick: fc.nat(),
  })
  let files = 0
  const write = () => ['write', { path: `${files++}.txt`, content: 'x' }]
  const property = fc.asyncProperty(fc.array(action, { minLength: 8, maxLength: 8 }), async (actions) => {
    const { session, workspaceId } = await project.locate({ fresh: true })
    const branchIds = [session.mainBranchId]
    // The mock answers 400, and so fails the turn, when a tool call and its result are not paired.
    const turn = async (branchId: string) =>
      expect(await project.run(script(write(), 'Wrote.'), { branchId })).toMatchObject({ status: 'done' })
    await turn(session.mainBranchId)
    for (const { kind, pick } of actions) {
      const branchId = branchIds[pick % branchIds.length]!
      const nodes = await api.sessions.graph({ sessionId: session.id })
      const { id } = nodes[pick % nodes.length]!
      const stopMidCall = async () => {
        await api.turns.send({ branchId, prompt: script(write(), ['shell', { command: 'true' }]), approve: 'edits' })
        await vi.waitFor(async () => expect((await api.inbox.list()).some((item) => item.approval)).toBe(true), 60_000)
        await api.turns.stop({ branchId })
      }
      const act = {
        turn: () => turn(branchId),
        stop: stopMidCall,
        revert: () => api.operations.revert({ id, resolve: 'keep' }),
        rewind: () => api.operations.rewind({ id, branchId, resolve: 'keep' }),
        fork: async () => branchIds.push((await api.branches.fork({ commitId: id })).branchId),
        merge: async () =>
          branchIds.length > 1 &&
          api.operations.merge({
            into: branchId,
            branches: branchIds.filter((other) => other !== branchId),
            resolve: 'keep',
          }),
        compact: () => api.branches.compact({ branchId }),
        undo: () => api.operations.undo({ workspaceId, resolve: 'keep' }),
      }[kind]
      await act().catch((error) => expect(error.code, error.message).toBe('NothingToDoError'))
    }
    for (const branchId of branchIds) await turn(branchId)
  })
  await fc.assert(property, { seed: 20_261_225, numRuns: 6, endOnFailure: true })
}, 400_000)

testInOwnHost('search finds words in any script, and treats its query as text', async ({ project }) => {
  const turn = await project.exec('echo 修复登录 Café "a AND b"')
  for (const query of ['登录', '修复登', 'CAFÉ', 'café 登录', '"a AND']) {
    expect(
      (await project.api.sessions.search({ query })).map(({ commitId }) => commitId),
      query,
    ).toEqual([turn.id])
  }
  expect(await project.api.sessions.search({ query: 'caf* OR %' })).toEqual([])
  await project.api.sessions.delete({ sessionId: turn.sessionId })
  expect(await project.api.sessions.search({ query: '登录' })).toEqual([])
})

test('a long chat comes in pages, and an export holds all of it', async ({ project }) => {
  for (const word of ['one', 'two', 'three']) await project.run(`!echo ${word}`)
  const { branch, session } = await project.locate()
  const last = await project.api.branches.transcript({ branchId: branch.id, limit: 2 })
  const first = await project.api.branches.transcript({ branchId: branch.id, limit: 2, before: last.commits[0]!.id })
  expect([...first.commits, ...last.commits].map(({ prompt }) => prompt)).toEqual([
    '',
    '!echo one',
    '!echo two',
    '!echo three',
  ])
  expect([first.more, last.more]).toEqual([false, true])
  expect((await project.api.sessions.export({ sessionId: session.id, format: 'markdown' })).text).toMatch(
    /> !echo one[^]*> !echo three/,
  )
  expect(
    JSON.parse((await project.api.sessions.export({ sessionId: session.id, format: 'json' })).text).commits,
  ).toHaveLength(4)
})

test('an uncommitted line leads to the turn that wrote it, and a hand-written one to none', async ({ project }) => {
  await project.write('a.txt', 'committed\n')
  await project.repo()
  const first = await project.exec('echo first >>a.txt')
  const second = await project.exec('echo second >>a.txt')
  await project.write('a.txt', `mine\n${await project.read('a.txt')}`)
  const { projectId, files } = await project.api.review.diff({
    scope: { type: 'uncommitted', workspaceId: (await project.locate()).workspaceId },
  })
  expect(await project.api.review.content({ projectId, blob: files[0]!.before!.blob! })).toMatchObject({
    text: 'committed\n',
  })
  const authors = await Promise.all(
    [1, 2, 3, 4].map((line) =>
      project.api.review.blame({ projectId, path: 'a.txt', blob: files[0]!.after!.blob!, line }),
    ),
  )
  expect(authors.map((author) => author?.commitId)).toEqual([undefined, undefined, first.id, second.id])
})
