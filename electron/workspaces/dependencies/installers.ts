import { existsSync } from 'node:fs'
import { join, sep } from 'node:path'
import { textOf, statOf } from '../../snapshots/disk.ts'
import { pythonEnvironments } from '../../system/python-environments.ts'
import { installedIn } from './python.ts'

/** The name of the Python environment in a folder, and the command for its interpreter. */
export function environmentIn(folder: string): { name: string; python: string } | undefined {
  const name = pythonEnvironments.find((each) => existsSync(join(folder, each, 'pyvenv.cfg')))
  return name ? { name, python: [name, sep === '/' ? 'bin' : 'Scripts', 'python'].join(sep) } : undefined
}

/** The command that installs with pip into a folder's environment. One that uv made has no pip. */
export function pipInstall(folder: string, what: string): string | undefined {
  const environment = environmentIn(folder)
  if (!environment) return undefined
  const isOfUv = /^uv = /m.test(textOf(join(folder, environment.name, 'pyvenv.cfg')))
  return isOfUv ? `uv pip install -p ${environment.name} ${what}` : `${environment.python} -m pip install ${what}`
}

interface Installer {
  /** Installs what the lock file says, keeps what is there already, and leaves the lock file as it is. */
  command(folder: string): string | undefined
  /** The files that an install writes. */
  traces(folder: string): string[]
}

const writing =
  (...paths: string[]) =>
  (folder: string): string[] =>
    paths.map((path) => join(folder, path))
const ofPython = (folder: string): string[] =>
  pythonEnvironments.flatMap((name) => installedIn(join(folder, name), /\.dist-info$/))

const npm = { command: () => 'npm install --no-save', traces: writing('node_modules/.package-lock.json') }
const bun = { command: () => 'bun install --frozen-lockfile', traces: writing('node_modules/.bin') }

/** By lock file. Cargo and Go need none: they fetch as they build. */
export const installers = new Map<string, Installer>(
  Object.entries<Installer>({
    'pnpm-lock.yaml': {
      command: () => 'pnpm install --frozen-lockfile',
      traces: writing('node_modules/.modules.yaml'),
    },
    'yarn.lock': {
      command: (folder) =>
        `yarn install ${/^__metadata:/m.test(textOf(join(folder, 'yarn.lock'))) ? '--immutable' : '--frozen-lockfile'}`,
      traces: writing('node_modules/.yarn-integrity', '.yarn/install-state.gz'),
    },
    'bun.lock': bun,
    'bun.lockb': bun,
    'package-lock.json': npm,
    'npm-shrinkwrap.json': npm,
    'uv.lock': { command: () => 'uv sync --frozen --inexact', traces: ofPython },
    'poetry.lock': { command: () => 'poetry install', traces: ofPython },
    'pdm.lock': { command: () => 'pdm sync', traces: ofPython },
    'Pipfile.lock': { command: () => 'pipenv sync --dev', traces: ofPython },
    'requirements.txt': { command: (folder) => pipInstall(folder, '-r requirements.txt'), traces: ofPython },
    'composer.lock': { command: () => 'composer install', traces: writing('vendor/composer/installed.json') },
    'Gemfile.lock': { command: () => 'bundle install', traces: writing('vendor/bundle') },
  }),
)

/** When a lock file's packages were last installed; zero if there is no sign of it. */
export function installedAt(folder: string, lockName: string): number {
  const traces = installers.get(lockName)?.traces(folder) ?? []
  return Math.max(0, ...traces.map((path) => statOf(path)?.mtimeMs ?? 0))
}
