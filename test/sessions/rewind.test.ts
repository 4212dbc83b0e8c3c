import { expect } from 'vitest'
import { branchesOf, modelInput, redo, spawn, test, undo } from './story.ts'

test('a rewind takes back later turns, keeps them as a branch and returns the prompt', async ({ project }) => {
  const first = await project.run('!echo 1 >a.txt')
  const second = await project.run('!echo 2 >a.txt; echo later >b.txt')
  await project.write('mine.txt', 'mine\n')
  const rewound = await project.api.operations.rewind({ id: first.id })
  expect(rewound).toMatchObject({ parentIds: [first.id], prompt: '!echo 2 >a.txt; echo later >b.txt' })
  expect([await project.read('a.txt'), await project.exists('b.txt'), await project.read('mine.txt')]).toEqual([
    '1\n',
    false,
    'mine\n',
  ])
  expect(await modelInput(project)).not.toContain('later')
  expect(await branchesOf(project)).toMatchObject([{ kind: 'main' }, { kind: 'rewound', headId: second.id }])

  await undo(project)
  expect(await project.read('a.txt')).toBe('2\n')
  expect(await modelInput(project)).toContain('later')
  expect(await branchesOf(project)).toHaveLength(1)
  await redo(project)
  expect(await project.read('a.txt')).toBe('1\n')
  expect(await modelInput(project)).not.toContain('later')
})

test('retrying again and again names the same place, and each branch that is set aside differently', async ({
  project,
}) => {
  let { id } = await project.run('!echo first')
  for (let retry = 0; retry < 3; retry++) {
    await project.run('!echo again')
    ;({ id } = await project.api.operations.rewind({ id }))
    expect((await project.api.commits.get({ id })).title).toBe('Rewound to "!echo first"')
  }
  expect((await branchesOf(project)).map(({ label }) => label)).toEqual(['main', 'rewound', 'rewound 2', 'rewound 3'])
})

test('a rewind can return to a turn that an earlier one set aside', async ({ project }) => {
  const first = await project.exec('echo 1 >a.txt')
  const second = await project.exec('echo 2 >a.txt')
  await project.api.operations.rewind({ id: first.id })
  await project.exec('echo 3 >a.txt; echo c >c.txt')
  await project.api.operations.rewind({ id: second.id })
  expect([await project.read('a.txt'), await project.exists('c.txt')]).toEqual(['2\n', false])
})

test('a rewind of only the files marks the later turns, each of which can be restored', async ({ project }) => {
  const first = await project.exec('echo 1 >a.txt')
  const second = await project.exec('echo b >b.txt')
  const third = await project.exec('echo c >c.txt')
  await project.api.operations.rewind({ id: first.id, only: 'files' })
  expect((await project.api.commits.get({ id: third.id })).reverted).toBe(true)
  expect(await modelInput(project)).toContain('echo c')
  await project.api.operations.restore({ id: second.id })
  expect([await project.exists('b.txt'), await project.exists('c.txt')]).toEqual([true, false])
})

test('after a rewind of files is undone, a revert takes back one turn and not all that the rewind spanned', async ({
  project,
}) => {
  const first = await project.exec('echo 1 >a.txt')
  const second = await project.exec('echo b >b.txt')
  await project.exec('echo c >c.txt')
  await project.api.operations.rewind({ id: first.id, only: 'files' })
  await undo(project)
  await project.api.operations.revert({ id: second.id })
  expect([await project.exists('b.txt'), await project.exists('c.txt')]).toEqual([false, true])
})

test('a rewind of only the conversation keeps the files', async ({ project }) => {
  const first = await project.exec('echo 1 >a.txt')
  await project.exec('echo later >a.txt')
  await project.api.operations.rewind({ id: first.id, only: 'conversation' })
  expect(await project.read('a.txt')).toBe('later\n')
  expect(await modelInput(project)).not.toContain('echo later')
})

test('a rewind past a revert puts the reverted turn in force again', async ({ project }) => {
  const first = await project.exec('echo 1 >a.txt')
  const second = await project.exec('echo b >b.txt')
  await project.api.operations.revert({ id: first.id })
  await project.api.operations.rewind({ id: second.id })
  expect((await project.api.commits.get({ id: first.id })).reverted).toBe(false)
  await project.api.operations.revert({ id: first.id })
  expect([await project.exists('a.txt'), await project.exists('b.txt')]).toEqual([false, true])
})

test("editing a sub-agent's first message does not hand it its parent's conversation", async ({ project }) => {
  const parent = await project.exec('echo secret >a.txt')
  const red = await spawn(project, 'red', 'echo r >r.txt')
  const { id } = await project.api.operations.rewind({ id: parent.id, branchId: red.branchId })
  expect((await project.api.commits.context({ id: id! })).messages).toEqual([])
  expect(await project.exists(`${red.directory}/r.txt`)).toBe(false)
})
