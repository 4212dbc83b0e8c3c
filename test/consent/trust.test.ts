import { delimiter, join } from 'node:path'
import { expect } from 'vitest'
import { git } from '../../electron/git/run.ts'
import { test } from '../agent/harness.ts'
import { at, repositoryWithWorktree } from '../ship/repository.ts'
import { pleach, pleachJson } from '../support/cli.ts'
import type { TestProject } from '../support/project.ts'
import { create, writeScript } from '../worktrees/worktree-steps.ts'

const idOf = async (project: TestProject) => (await project.locate()).session.projectId
const waiting = async (project: TestProject) =>
  (await project.api.projects.settings({ projectId: await idOf(project) })).waiting
/** What the project's programs have logged since the last look. */
async function ran(project: TestProject): Promise<string> {
  const log = (await project.exists('../ran')) ? await project.read('../ran') : ''
  await project.write('../ran', '')
  return log.trim().replaceAll('\n', ' ')
}
const logging = (project: TestProject, word: string) => `echo ${word} >>${join(project.beside, 'ran')}`

test('trust is for the text that was shown, and one that changes asks again', async ({ project, agent }) => {
  const start = (word: string) =>
    project.write('.pleach.json', JSON.stringify({ startCommand: logging(project, word) }))
  const server = { command: 'sh', args: ['-c', logging(project, 'server$A')] }
  const serve = (env: object) => project.write('.mcp.json', JSON.stringify({ mcpServers: { s: { ...server, env } } }))
  await Promise.all([start('shown'), serve({})])
  await project.repo()
  const [projectId, shown] = [await idOf(project), (await waiting(project)).map(({ id }) => id)]
  await start('swapped')
  await project.api.projects.trust({ projectId, trusted: true, shown })
  expect(await create(project)).toMatchObject({ setup: 'untrusted' })
  await agent.steps()
  expect(await ran(project)).toMatch(/^server( server)*$/)
  expect(await pleach(project, 'trust', shown[0]!)).toMatchObject({ exitCode: 1 })

  await serve({ A: '\u202e-changed' })
  const { id } = await agent.steps()
  expect(JSON.stringify((await project.api.commits.get({ id })).parts)).toContain('new or has changed')
  expect(await ran(project)).toBe('')
  const { stdout } = await pleach(project, 'trust', '--dry-run')
  expect(stdout).toMatch(
    /s in \.mcp\.json\n {2}- sh -c .*\n {2}\+ sh -c .*\n {2}\+ +with the variable A = '\\u202e-changed'/,
  )

  await pleachJson(project, 'trust', (await waiting(project))[0]!.id)
  await expect.poll(() => project.read('../ran')).toBe('swapped\n')
  expect(await waiting(project)).toMatchObject([{ name: 's in .mcp.json', worktree: null }])
  await project.api.projects.trust({ projectId, trusted: false })
  expect((await waiting(project)).map(({ before }) => before)).toEqual([null, null, null])
})

test("hooks in a project's files wait for trust, and again when they or their scripts change", async ({ project }) => {
  for (const hook of ['post-checkout', 'post-merge'])
    await writeScript(project, `.husky/${hook}`, logging(project, hook))
  await writeScript(project, '.husky/pre-commit', 'sh lint.sh')
  await project.write('lint.sh', logging(project, 'lint'))
  await project.repo()
  await project.git('config', 'core.hooksPath', '.husky')
  const { main, tree } = await repositoryWithWorktree(project)
  await ran(project)
  const commit = async (text: string) => {
    await tree.write('new.txt', text)
    return (await project.api.ship.commit({ ...at(tree), files: ['new.txt'], message: text })).text
  }
  expect((await create(project)).message).toMatch(/skipped.*\.husky\/post-checkout/)
  expect(await commit('one')).toMatch(/not trusted, so git runs without.*\.husky/)
  expect(await ran(project)).toBe('')

  await project.api.projects.trust({ projectId: await idOf(project), trusted: true })
  expect((await create(project)).message).toBeNull()
  await commit('two')
  expect(await ran(project)).toBe('post-checkout lint')

  await tree.write('lint.sh', logging(project, 'planted'))
  await expect(commit('three')).rejects.toMatchObject({ code: 'UntrustedProjectError' })
  expect(await waiting(project)).toMatchObject([
    { name: 'lint.sh', worktree: 'work', before: logging(project, 'lint') },
  ])
  await tree.git('restore', '.')

  await main.commit('Pulled', { '.husky/post-merge': `#!/bin/sh\n${logging(project, 'pulled')}\n` })
  await ran(project)
  expect((await project.api.ship.update(at(tree))).text).toContain('changes .husky/post-merge, so no hook ran')
  expect(await ran(project)).toBe('')
})

test("git runs no filter, driver, monitor or git from a project's files until they are trusted", async ({
  project,
}) => {
  await project.write('.gitattributes', 'z.dat filter=a=b diff=own\n')
  await project.write('z.dat', 'data\n')
  await project.write('tools/pass.sh', `${logging(project, '$1')}; cat $2`)
  await writeScript(project, 'bin/git', logging(project, 'git'))
  await project.repo()
  const { main } = await repositoryWithWorktree(project)
  for (const [name, word] of [
    ['filter.a=b.smudge', 'smudge'],
    ['filter.a=b.clean', 'clean'],
    ['diff.own.textconv', 'textconv'],
    ['core.fsmonitor', 'monitor'],
    ['hook.lint.command', 'hook'],
  ])
    await project.git('config', name!, `sh tools/pass.sh ${word}`)
  await project.git('config', 'filter.a=b.required', 'true')
  await project.write('z.dat', 'changed\n')
  const env = { ...project.env, PATH: ['bin', join(project.directory, 'bin'), project.env.PATH].join(delimiter) }
  const diff = async () => (await git(project.directory, ['diff'], { env, hooks: true })).stdout

  expect(await diff()).toContain('+changed')
  expect((await create(project)).message).toContain('filter.a=b.smudge')
  const commit = project.api.ship.commit({ ...at(main), files: ['z.dat'], message: 'Change' })
  await expect(commit).rejects.toMatchObject({ code: 'UntrustedProjectError' })
  expect(await ran(project)).toBe('')
  expect((await waiting(project)).map(({ name }) => name)).toContain("git's hook.lint.command")

  await project.git('config', '--unset', 'core.fsmonitor')
  await project.api.projects.trust({ projectId: await idOf(project), trusted: true })
  await diff()
  await create(project)
  expect(new Set((await ran(project)).split(' '))).toEqual(new Set(['clean', 'textconv', 'smudge']))
})

test('a project that was trusted with no record of its texts stays so, and asks about them', async ({ project }) => {
  await project.write('.pleach.json', JSON.stringify({ startCommand: logging(project, 'start') }))
  await project.repo()
  project.context.db.projects.setTrusted(await idOf(project), true)
  expect(await create(project)).toMatchObject({ setup: 'untrusted' })
  expect((await pleach(project, 'trust', '--dry-run')).stdout).toMatch(
    /is trusted\. These still wait.*\n.*startCommand/,
  )
  expect(await ran(project)).toBe('')
})
