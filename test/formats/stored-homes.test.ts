import { execFileSync } from 'node:child_process'
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { migrations } from '../../electron/db/migrations/index.ts'
import { pixel } from '../support/images.ts'
import { test } from '../support/project.ts'
import { placeholder, relocate } from './relocate.ts'

const fixtures = join(import.meta.dirname, '../fixtures')
const archives = readdirSync(fixtures).filter((name) => name.startsWith('home-format-'))

test('the present format has a fixture', () => {
  expect(archives).toContain(`home-format-${migrations.length}.tar.gz`)
})

test.for(archives)('%s opens whole, and its turns can be reverted', async (archive, { project }) => {
  await project.stop()
  rmSync(project.home, { recursive: true })
  execFileSync('tar', ['-xzf', join(fixtures, archive), '--no-same-owner', '-C', project.root])
  relocate(project.home, placeholder, project.root)
  await project.restart()
  const { api } = project

  const chats = []
  for (const { id: sessionId } of await api.sessions.list()) {
    for (const { id: branchId } of (await api.sessions.get({ sessionId })).branches) {
      chats.push((await api.branches.transcript({ branchId })).commits)
    }
  }
  expect(chats.map((chat) => chat.map(({ kind }) => kind))).toEqual([
    ['root', 'turn'],
    ['root', 'turn', 'turn', 'revert', 'merge'],
    ['turn'],
  ])
  const [secret, edit, dropped, merge] = [chats[0]![1]!, chats[1]![1]!, chats[1]![2]!, chats[1]![4]!]
  expect(edit).toMatchObject({ text: 'Edited.', parts: [{ name: 'read' }, { name: 'edit' }, { type: 'text' }] })
  expect(JSON.stringify(await api.commits.context({ id: merge.id }))).toContain('echo red')
  const keepsMoreThanText = !/format-[34]\./.test(archive)
  expect(await api.review.drafts()).toMatchObject(keepsMoreThanText ? [{ text: 'An unsent comment' }] : [])
  expect(await api.branches.draft({ branchId: edit.branchId })).toEqual({
    text: 'An unsent draft',
    images: keepsMoreThanText ? [pixel] : [],
    returned: [],
  })
  expect(await api.sessions.search({ query: 'Edit the notes' })).toContainEqual(
    expect.objectContaining({ commitId: edit.id }),
  )
  expect((await api.settings.get()).settings.theme).toBe('dark')

  for (const { id } of [edit, secret, merge]) await api.operations.revert({ id })
  await api.operations.restore({ id: dropped.id })
  const files = await Promise.all(['notes.txt', '.env', 'dropped.txt'].map((path) => project.read(path)))
  expect(files).toEqual(['one\r\ntwo\r\n', 'KEY=1\n', 'dropped\n'])
  expect(await project.exists('red.txt')).toBe(false)
})
