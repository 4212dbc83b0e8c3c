import { readdirSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { merge, spawn, test } from '../sessions/story.ts'
import type { TestProject } from '../support/project.ts'
import { create, remove, reset, undo, writeScript } from './worktree-steps.ts'

const key = '.git/git-crypt/keys/default'
const sealed = (rot13: string): string => `\0GITCRYPT\0${rot13}`

/** Like git-crypt, the filter is required, and looks for its key in the checkout's own git folder. */
async function setLocked(project: TestProject, isLocked: boolean): Promise<void> {
  const filter = join(project.beside, 'crypt')
  await writeScript(
    project,
    filter,
    `test -f "$(git rev-parse --git-dir)/git-crypt/keys/default" || exit 1
     if [ $1 = clean ]; then printf '\\000GITCRYPT\\000'; cat; else tail -c +11; fi | tr a-z n-za-m`,
  )
  if (isLocked) {
    await rm(join(project.directory, key))
    await project.git('config', '--remove-section', 'filter.git-crypt')
  } else {
    await project.write(key, 'key')
    const settings = { clean: `${filter} clean`, smudge: `${filter} smudge`, required: 'true' }
    for (const [name, value] of Object.entries(settings)) await project.git('config', `filter.git-crypt.${name}`, value)
  }
}

async function encryptedRepository(project: TestProject): Promise<void> {
  await project.git('init', '-q', '-b', 'main')
  await setLocked(project, false)
  await project.git('config', 'user.name', 'Committer')
  await project.git('config', 'user.email', 'committer@example.invalid')
  await project.write('.gitattributes', 'secret filter=git-crypt\n')
  await project.write('secret', 'plain\n')
  await project.repo()
}

test('secrets are plain in every worktree and encrypted in every commit, and the key stays where it is', async ({
  project,
}) => {
  await encryptedRepository(project)
  const { id: workspaceId, directory } = await create(project)
  const secret = join(directory, 'secret')
  await project.write(secret, 'draft\n')
  await reset(project, directory)
  expect(await project.read(secret)).toBe('plain\n')
  await undo(project)
  await remove(project, directory)
  expect(readdirSync(project.context.home.trash, { recursive: true }).join()).not.toContain('keys')
  await undo(project)

  await project.api.ship.commit({ workspaceId, files: ['secret'], message: 'Draft' })
  await project.api.ship.land({ workspaceId, method: 'squash' })
  expect(await project.git('cat-file', 'blob', 'main:secret')).toBe(sealed('qensg'))
  await merge(project, [(await spawn(project, 'red', 'echo red >>secret; git add secret')).branchId])
  expect([await project.read('secret'), await project.read(key)]).toEqual(['draft\nred\n', 'key'])
})

test('a lock or an unlock elsewhere never has a secret committed wrongly, and a reset catches up', async ({
  project,
}) => {
  await encryptedRepository(project)
  const plain = await create(project)
  await setLocked(project, true)
  await rm(join(project.directory, '.git/git-crypt'), { recursive: true })
  const locked = await create(project)
  expect(locked.message).toContain('git-crypt is locked')
  expect(await project.read(join(locked.directory, 'secret'))).toBe(sealed('cynva\n'))

  await project.write(join(plain.directory, 'secret'), 'edited\n')
  const commit = () => project.api.ship.commit({ workspaceId: plain.id, files: ['secret'], message: 'Edit' })
  await expect(commit()).rejects.toThrow('git would store a secret unencrypted')
  await setLocked(project, false)
  await commit()
  await reset(project, locked.directory)
  expect(await project.read(join(locked.directory, 'secret'))).toBe('plain\n')
})

test("a secret's text is not sent for a commit message", async ({ project, model }) => {
  await encryptedRepository(project)
  await project.git('config', 'diff.git-crypt.textconv', 'cat')
  await project.write('.gitattributes', 'secret filter=git-crypt diff=git-crypt\n')
  await project.write('secret', 'password\n')
  await project.restart()
  const { workspaceId } = await project.locate()
  await project.api.ship.suggestMessage({ workspaceId, files: ['secret'] })
  expect(JSON.stringify(model.requests)).toContain('modified: secret')
  expect(JSON.stringify(model.requests)).not.toContain('password')
})
