import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished } from 'vitest'
import { startScriptedModel } from '../support/model.ts'
import { test as testInOwnHost, test } from '../support/project.ts'
import { writeScript } from '../worktrees/worktree-steps.ts'
import { repositoryWithWorktree } from './repository.ts'

test("a commit holds only the chosen files, is the user's, and leaves staged work staged", async ({ project }) => {
  const { main } = await repositoryWithWorktree(project)
  const { workspaceId } = main
  await project.exec('echo new > "[a].md"; echo other > a.md; echo A > a.txt')
  await rm(join(main.directory, 'b.txt'))
  await main.write('c.txt', 'staged\n')
  await main.git('add', 'c.txt')
  expect((await project.api.ship.status({ workspaceId })).files).toEqual([
    { path: 'a.txt', change: 'modified' },
    { path: 'b.txt', change: 'deleted' },
    { path: 'c.txt', change: 'modified' },
    { path: '[a].md', change: 'added' },
    { path: 'a.md', change: 'added' },
  ])

  await project.api.ship.commit({ workspaceId, files: ['[a].md', 'a.txt', 'b.txt'], message: '#12 Fix it' })
  expect(await main.git('log', '--format=%an %cn %s')).toBe('Committer Committer #12 Fix it\nTest Test start')
  expect(await main.git('show', '--name-status', '--format=')).toBe('A\t[a].md\nM\ta.txt\nD\tb.txt')
  expect(await main.git('status', '--porcelain')).toBe('M  c.txt\n?? a.md')
})

test("a hook's refusal is shown, and leaves the index as it was", async ({ project }) => {
  const { main } = await repositoryWithWorktree(project)
  await writeScript(project, '.git/hooks/pre-commit', 'echo "lint says no"; exit 1')
  await main.write('new.txt', 'new\n')

  const commit = project.api.ship.commit({ workspaceId: main.workspaceId, files: ['new.txt'], message: 'Add' })
  await expect(commit).rejects.toThrow('lint says no')
  expect(await main.git('status', '--porcelain')).toBe('?? new.txt')
})

test("commits and landings pass the user's message hook and carry the user's signature", async ({ project }) => {
  const { main, tree } = await repositoryWithWorktree(project)
  const key = join(project.beside, 'signing-key')
  await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key])
  await main.git('config', 'gpg.format', 'ssh')
  await main.git('config', 'user.signingKey', key)
  await main.git('config', 'commit.gpgSign', 'true')
  await writeScript(project, '.git/hooks/commit-msg', 'printf "\\nChecked\\n" >> "$1"')

  await tree.write('a.txt', 'A\n')
  await project.api.ship.commit({ workspaceId: tree.workspaceId, files: ['a.txt'], message: 'Shout' })
  expect(await tree.git('cat-file', 'commit', 'HEAD')).toMatch(/SSH SIGNATURE[^]*Shout\n\nChecked$/)
  await project.api.ship.land({ workspaceId: tree.workspaceId, method: 'squash' })
  expect(await main.git('cat-file', 'commit', 'HEAD')).toMatch(/SSH SIGNATURE[^]*Shout\n\nChecked\n\nChecked$/)
})

testInOwnHost('a message is suggested with no model, and a model sees only the chosen files', async ({ project }) => {
  const { main } = await repositoryWithWorktree(project)
  await main.write('notes/new.md', 'chosen words\n')
  await main.write('a.txt', 'private words\n')
  const chosen = { workspaceId: main.workspaceId, files: ['notes/new.md'] }
  expect(await project.api.ship.suggestMessage(chosen)).toBe('Add new.md')

  const model = await startScriptedModel()
  onTestFinished(() => model.close())
  Object.assign(project.env, model.env)
  await project.restart()
  expect(await project.api.ship.suggestMessage(chosen)).not.toBe('Add new.md')
  expect(JSON.stringify(model.requests)).toContain('+chosen words')
  expect(JSON.stringify(model.requests)).not.toContain('private words')

  await project.write('.env', 'TOKEN=made-up-token\nOTHER=unmasked\n')
  await project.write('new.md', 'Sign in with made-up-token\n')
  await project.api.ship.suggestMessage({ ...chosen, files: ['.env', 'new.md'] })
  expect(JSON.stringify(model.requests)).toContain('Sign in with [key hidden')
  expect(JSON.stringify(model.requests)).not.toMatch(/made-up-token|unmasked/)
})

test("a first commit can be made, but not from a worktree whose history is Pleach's own", async ({ project }) => {
  await project.write('a.txt', 'a\n')
  await project.git('init', '-q', '-b', 'main')
  await project.git('config', 'user.name', 'Committer')
  await project.git('config', 'user.email', 'committer@example.invalid')
  const { branch, workspaceId } = await project.locate()
  const { id } = await project.api.turns.spawn({ branchId: branch.id, prompt: '!echo b > b.txt', env: project.env })
  const { directory } = await project.api.turns.wait({ id })
  const { workspace } = await project.api.projects.open({ directory })

  await project.api.ship.commit({ workspaceId, files: ['a.txt'], message: 'First' })
  const landing = project.api.ship.land({ workspaceId: workspace.id, method: 'merge' })
  await expect(landing).rejects.toThrow('before the project had a commit')
  expect(await project.git('log', '--all', '--format=%an %s')).toBe('Committer First')
})
