import { existsSync } from 'node:fs'
import { delimiter, dirname, join, resolve } from 'node:path'
import { execa } from 'execa'
import { onTestFinished } from 'vitest'
import { electronFolder } from '../../build/runtime.ts'
import { Scratch } from '../support/scratch.ts'
import type { AgentId } from './setups.ts'

function searchPath(): string {
  const modules = resolve(process.env.PLEACH_REAL_AGENTS ?? '', 'node_modules')
  if (process.platform !== 'linux' || !existsSync(join(modules, 'opencode-ai'))) {
    throw new Error('This suite needs Linux, and the four agents in PLEACH_REAL_AGENTS. See docs/tests.md.')
  }
  // Installed without its script, opencode's launcher is a placeholder, so its binary comes first.
  const opencode = join(modules, `opencode-linux-${process.arch}`, 'bin')
  const system = ['/usr/local/bin', '/usr/bin', '/bin', '/usr/sbin', '/sbin']
  return [opencode, join(modules, '.bin'), dirname(process.execPath), ...system].join(delimiter)
}

/** These programs know their vendors' addresses, so they get no network, no variables and no home of the developer's. */
export async function tell<Story>(file: string, agent: AgentId): Promise<Story> {
  const scratch = new Scratch()
  onTestFinished(() => scratch.remove())
  const asRoot = process.getuid?.() === 0 ? [] : ['--map-root-user']
  const namespaces = [...asRoot, '-n', '-p', '-f', '--mount-proc', '--kill-child']
  const environment = ['env', '-i', `HOME=${scratch.env.HOME}`, `PATH=${searchPath()}`, `TMPDIR=${scratch.root}`]
  const electron = `ELECTRON_OVERRIDE_DIST_PATH=${electronFolder()}`
  // The last command keeps bash as the namespace's first process, where it reaps orphans.
  const shell = ['bash', '-c', 'ip link set lo up && node "$0" "$1"; exit $?']
  const story = [join(import.meta.dirname, file), agent]
  const limits = { timeout: 8 * 60_000, killSignal: 'SIGKILL' } as const
  const { stdout } = await execa('unshare', [...namespaces, ...environment, electron, ...shell, ...story], {
    ...limits,
    cwd: scratch.directory,
  })
  return JSON.parse(stdout) as Story
}
