// Run `npx node test/formats/make-fixture.ts` after adding a migration. The fixtures of earlier formats stay as they are.
import { execFileSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { migrations } from '../../electron/db/migrations/index.ts'
import { startHost } from '../../electron/host/start.ts'
import { pixel } from '../support/images.ts'
import { script, startScriptedModel } from '../support/model.ts'
import { Scratch } from '../support/scratch.ts'
import { placeholder, relocate } from './relocate.ts'

const scratch = new Scratch()
const model = await startScriptedModel()
process.env = Object.assign(scratch.env, model.env)
await scratch.write('.gitignore', '.env\n')
await scratch.write('.env', 'KEY=1\n')
await scratch.write('notes.txt', 'one\r\ntwo\r\n')
await scratch.repo()

const host = (await startHost({ env: scratch.env }))!
const { api } = host
const wait = async (starting: Promise<{ id: string }>) => api.turns.wait({ id: (await starting).id })
const open = async () => (await api.sessions.locate({ directory: scratch.directory, fresh: true })).branch.id

const branchId = await open()
const edit = script(['read', { path: 'notes.txt' }], ['edit', { path: 'notes.txt', old: 'two', new: '2' }], 'Edited.')
await wait(api.turns.send({ branchId, prompt: `Edit the notes\n${edit}` }))
const dropped = await wait(api.turns.send({ branchId, prompt: '!echo dropped >dropped.txt' }))
await api.operations.revert({ id: dropped.id })
await wait(api.turns.spawn({ branchId, label: 'red', prompt: '!echo red >red.txt', merge: true }))
await api.branches.saveDraft({ branchId, text: 'An unsent draft', images: [pixel] })
const line = { path: 'notes.txt', blob: '0'.repeat(40), side: 'additions', lineNumber: 2, line: '2' } as const
await api.review.saveDraft({ draft: { type: 'comment', id: 'comment', branchId, ...line, text: 'An unsent comment' } })
await wait(api.turns.send({ branchId: await open(), prompt: '!echo KEY=2 >.env' }))
await api.settings.set({ path: ['theme'], value: 'dark' })
await api.storage.clean()
await host.stop()
await model.close()

// The logs and the trash hold absolute paths in files, and a home opens without either.
for (const name of ['logs', 'trash', 'worktrees']) rmSync(join(scratch.home, name), { recursive: true, force: true })
rmSync(join(scratch.directory, '.git/hooks'), { recursive: true, force: true })
relocate(scratch.home, scratch.root, placeholder)
const archive = join(import.meta.dirname, `../fixtures/home-format-${migrations.length}.tar.gz`)
execFileSync('tar', [
  '-czf',
  archive,
  '--owner=0',
  '--group=0',
  '--numeric-owner',
  '-C',
  scratch.root,
  'data',
  'project',
])
await scratch.remove()
