import { access, constants, cp, symlink } from 'node:fs/promises'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished } from 'vitest'
import { version } from '../../electron/system/version.ts'
import { test } from '../support/host.ts'
import type { Scratch } from '../support/scratch.ts'
import { built, checkout } from '../support/window.ts'

const posingAsNode20 = [
  '--import',
  `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'20.19.0'})`,
]

/** Runs a copy of the build that has no `node` package beside it. */
async function launch(scratch: Scratch, nodeFlags: string[], args: string[], env: Record<string, string>) {
  const copy = join(scratch.root, 'out', 'main')
  await cp(built, copy, { recursive: true })
  await scratch.write('../package.json', '{ "type": "module" }')
  const options = { cwd: scratch.directory, env: { ...scratch.env, ...env }, extendEnv: false, reject: false }
  return execa(process.execPath, [...nodeFlags, join(copy, 'pleach.js'), ...args], options)
}

test('the built command can be run as it is, which `npm link` relies on after each build', async () => {
  await expect(access(join(built, 'pleach.js'), constants.X_OK)).resolves.toBeUndefined()
})

test('on an old Node, pleach runs on a newer one from PATH and passes on its exit status', async ({ scratch }) => {
  const env = { PATH: dirname(process.execPath) }
  expect(await launch(scratch, posingAsNode20, ['--version'], env)).toMatchObject({ exitCode: 0, stdout: version })
  expect(await launch(scratch, posingAsNode20, ['--no-such-flag'], env)).toMatchObject({ exitCode: 2 })
})

test('with only an old Node, pleach names the version it needs', async ({ scratch }) => {
  const { exitCode, stdout } = await launch(scratch, posingAsNode20, ['--json', 'log'], { PATH: scratch.directory })
  expect([exitCode, JSON.parse(stdout).error.message]).toEqual([1, expect.stringContaining('needs Node 24 or later')])
})

test('when Electron cannot be had, opening the window says why and what to set', async ({ scratch }) => {
  const mirror = createServer((_request, response) => response.writeHead(404).end()).listen(0, '127.0.0.1')
  await once(mirror, 'listening')
  onTestFinished(() => void mirror.close())
  const modules = join(scratch.root, 'node_modules')
  const filter = (path: string) => !/electron[/\\](dist|path\.txt)$/.test(path)
  await cp(join(checkout, 'node_modules', 'electron'), join(modules, 'electron'), { recursive: true, filter })
  await symlink(join(checkout, 'node_modules', '@electron'), join(modules, '@electron'), 'junction')

  const { exitCode, stderr } = await launch(scratch, [], ['.'], {
    ELECTRON_MIRROR: `http://127.0.0.1:${(mirror.address() as AddressInfo).port}/`,
    DISPLAY: 'unused',
    PATH: scratch.directory,
  })
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/Cannot install Electron.*404.*ELECTRON_MIRROR/)])
})
