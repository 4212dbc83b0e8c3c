import { cp, mkdir, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { execa } from 'execa'
import { userEnvironment } from '../../build/user-environment.ts'
import { checkout, testInOwnWindow as test, type TestDesktop } from '../support/window.ts'
import { mainJobFromTerminal, openWindowFromTerminal } from './main-job.ts'

/** With the user's own Node, and their npm settings for the registry and the cache. */
const env = { ...userEnvironment(), PLEACH_OUT: undefined, NODE_ENV: undefined }

/** A repository of the checkout's files as they are now, committed or not. */
async function copySources(desktop: TestDesktop): Promise<string> {
  const sources = join(desktop.root, 'sources')
  const list = async (...flags: string[]) =>
    (await execa('git', ['ls-files', '-z', ...flags], { cwd: checkout })).stdout.split('\0')
  const deleted = new Set(await list('--deleted'))
  for (const path of await list('--cached', '--others', '--exclude-standard')) {
    if (!deleted.has(path)) await cp(join(checkout, path), join(sources, path))
  }
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'sources'],
  ])
    await desktop.git('-C', sources, ...args)
  return sources
}

async function installAndUse(desktop: TestDesktop, source: string): Promise<void> {
  const prefix = join(desktop.root, 'installed')
  await mkdir(prefix)
  await execa('npm', ['install', '--prefer-offline', '--prefix', prefix, source], {
    cwd: prefix,
    env,
    extendEnv: false,
  })
  desktop.cliCommand = [join(prefix, 'node_modules', '.bin', 'pleach')]
  desktop.env.PATH = userEnvironment().PATH!
  await mainJobFromTerminal(desktop)
  await openWindowFromTerminal(desktop)
}

test('installed from its tarball, pleach runs the main job and opens the window', async ({ desktop }) => {
  const sources = await copySources(desktop)
  await symlink(join(checkout, 'node_modules'), join(sources, 'node_modules'), 'junction')
  const { stdout } = await execa('npm', ['pack', '--silent'], { cwd: sources, env, extendEnv: false })
  await installAndUse(desktop, join(sources, stdout.split('\n').at(-1)!))
})

test('installed from a git address, pleach runs the main job and opens the window', async ({ desktop }) => {
  await installAndUse(desktop, `git+${pathToFileURL(await copySources(desktop)).href}`)
})
