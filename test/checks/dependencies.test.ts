import { expect } from 'vitest'
import { merge, spawn, test } from '../sessions/story.ts'
import { setCheck } from './checked-project.ts'

test("a check has its branch's dependencies to itself, and installs for another lock file", async ({ project }) => {
  await project.write('.gitignore', 'node_modules/\n')
  await project.write('package.json', '{}\n')
  await project.write('package-lock.json', '{"one":1}\n')
  await project.repo()
  await project.write('node_modules/one/index.js', 'one\n')
  await project.write('node_modules/.package-lock.json', '{}')
  await project.write('../tools/npm', '#!/bin/sh\ncp package-lock.json node_modules/installed\n')
  const first = await project.exec(`chmod +x ${project.beside}/tools/npm; touch a`)
  const env = { ...project.env, PATH: `${project.beside}/tools:${project.env.PATH}` }
  await spawn(
    project,
    'adds',
    `echo '{"two":2}' >package-lock.json; mkdir node_modules/two; touch node_modules/.package-lock.json`,
  )
  const look = 'ls node_modules | xargs; cat node_modules/one/index.js node_modules/installed 2>/dev/null'
  const { branchId } = await setCheck(
    project,
    `${look}; echo broken >>node_modules/one/index.js; touch node_modules/left`,
    '',
  )
  const check = async (id: string) => (await project.api.commits.check({ id, env, again: true })).output

  expect([await check(first.id), await check(first.id)]).toEqual(['one\none\n', 'one\none\n'])
  expect(await project.read('node_modules/one/index.js')).toBe('one\n')
  await project.write('b', '')
  expect((await merge(project, ['adds'], { check: true, env })).check?.output).toBe('one two\none\n')
  // The checkout has the new lock file, and has not installed it.
  expect((await project.api.branches.check({ branchId, env, again: true })).output).toBe(
    'installed one\none\n{"two":2}\n',
  )
  expect(await check(first.id)).toBe('one\none\n')

  await setCheck(project, 'test -e node_modules/two')
  await project.write('package-lock.json', '{"one":1}\n')
  expect((await project.api.branches.check({ branchId, env })).passed).toBe(false)
  await project.exec('mkdir node_modules/two; touch node_modules/.package-lock.json')
  expect((await project.api.branches.check({ branchId, env })).passed).toBe(true)
})
