import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { compact } from 'es-toolkit'
import { z } from 'zod'
import type { ProjectCommands } from '../../../shared/projects.ts'
import { parseFile } from '../../settings/parse.ts'
import { statOf } from '../../snapshots/disk.ts'
import { environmentIn, installers, pipInstall } from '../dependencies/installers.ts'

/** What one tool's files suggest. Every command is put together from fixed words, never from the project's text. */
interface Proposal {
  readonly start?: string
  readonly run?: string
  readonly check?: string
}

const Manifest = z.looseObject({
  packageManager: z.string().catch(''),
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
})

const longestRead = 1024 * 1024

class Files {
  readonly root: string

  constructor(root: string) {
    this.root = root
  }

  /** The first of these that is there. */
  has(...names: string[]): string | undefined {
    return names.find((name) => existsSync(join(this.root, name)))
  }

  bytes(name: string): Buffer {
    const stats = statOf(join(this.root, name))
    return stats?.isFile() && stats.size <= longestRead ? readFileSync(join(this.root, name)) : Buffer.alloc(0)
  }

  mention(pattern: RegExp, ...names: string[]): boolean {
    return names.some((name) => pattern.test(new TextDecoder().decode(this.bytes(name))))
  }

  install(lockName: string | undefined): string | undefined {
    return installers.get(lockName ?? '')?.command(this.root)
  }
}

function manifestOf(files: Files): z.infer<typeof Manifest> | null {
  const parsed = files.has('package.json') && parseFile('package.json', files.bytes('package.json'), Manifest)
  return parsed && 'value' in parsed ? parsed.value : null
}

function ofNode(files: Files): Proposal {
  const manifest = manifestOf(files)
  if (!manifest) return {}
  const { scripts, packageManager } = manifest
  const locks = ['pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb', 'package-lock.json', 'npm-shrinkwrap.json']
  const toolIn = (text = ''): string => /^(pnpm|yarn|bun)\b/.exec(text)?.[0] ?? 'npm'
  const tool = toolIn(packageManager || files.has(...locks))
  const lock = files.has(...locks.filter((name) => toolIn(name) === tool))
  const hasPackages = ['dependencies', 'devDependencies', 'workspaces'].some((name) => name in manifest)
  const unlocked = tool === 'npm' ? 'npm install --no-save' : `${tool} install`

  const server = ['dev', 'start', 'serve'].find((name) => scripts[name])
  // These take no notice of PORT. A flag reaches only the script's last command.
  const takesFlag = /\b(vite|astro|ng serve|webpack(-dev-server| serve)|wrangler|vue-cli-service)\b[^&|;"']*$/
  const serve = `${tool} run ${server}`
  const run = takesFlag.test(scripts[server ?? ''] ?? '')
    ? `${serve}${tool === 'npm' ? ' --' : ''} --port $PLEACH_PORT`
    : `PORT=$PLEACH_PORT ${serve}`

  const { test = '' } = scripts
  const watches = /\b(react-scripts|craco) test\b/.test(test)
  const check = `${watches ? 'CI=true ' : ''}${tool === 'bun' ? 'bun run' : tool} test`
  return {
    start: files.install(lock) ?? (hasPackages ? unlocked : undefined),
    run: server && run,
    check: test && !test.includes('no test specified') ? check : undefined,
  }
}

function ofPython(files: Files): Proposal {
  const manifests = ['pyproject.toml', 'setup.py', 'setup.cfg', 'Pipfile', 'requirements.txt', 'requirements-dev.txt']
  if (!files.has(...manifests, 'manage.py', 'pytest.ini')) return {}
  const lock = files.has('uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock')
  const tool = lock === 'Pipfile.lock' ? 'pipenv' : lock?.replace('.lock', '')
  const python = tool ? `${tool} run python` : (environmentIn(files.root)?.python ?? 'python3')
  const isPackage = files.has('setup.py') || files.mention(/^\[build-system\]/m, 'pyproject.toml')
  const start =
    files.install(lock ?? files.has('requirements.txt')) ?? (isPackage ? pipInstall(files.root, '-e .') : '')
  const django = files.has('manage.py') && `${python} manage.py`
  const run = django && `${django} runserver $PLEACH_PORT`
  if (
    files.has('pytest.ini', 'conftest.py', 'tests/conftest.py') ||
    files.mention(/\bpytest\b/, ...manifests, 'tox.ini')
  )
    return { start, run, check: `${python} -m pytest` }
  const tests = files.has('tests', 'test')
  return { start, run, check: django ? `${django} test` : tests && `${python} -m unittest discover -s ${tests}` }
}

const checksByFile = {
  'Cargo.toml': 'cargo test',
  'go.mod': 'go test ./...',
  mvnw: './mvnw test',
  'pom.xml': 'mvn test',
  gradlew: './gradlew test',
  'mix.exs': 'mix test',
}

function ofOthers(files: Files): Proposal {
  const file = files.has(...Object.keys(checksByFile)) as keyof typeof checksByFile | undefined
  const start = compact(['composer.lock', 'Gemfile.lock'].map((lock) => files.install(files.has(lock)))).join(' && ')
  const run = files.has('bin/rails') && 'bin/rails server -p $PLEACH_PORT'
  return { start, run, check: file ? checksByFile[file] : run && 'bin/rails test' }
}

/** The commands that a project's own files suggest; empty where they suggest none. */
export function proposeCommands(root: string): ProjectCommands {
  const files = new Files(root)
  const proposals = [ofPython(files), ofNode(files), ofOthers(files)]
  const all = (name: keyof Proposal): string[] => compact(proposals.map((proposal) => proposal[name]))
  const target = ['test', 'check'].find((name) => files.mention(new RegExp(`^${name}\\s*:(?!=)`, 'm'), 'Makefile'))
  return {
    startCommand: all('start').join(' && '),
    runCommand: all('run')[0] ?? '',
    checkCommand: all('check').join(' && ') || (target ? `make ${target}` : ''),
  }
}

/** Whether installing also runs a script of the project's own, whose work no copy holds. */
export function hasInstallScripts(root: string): boolean {
  const { scripts = {} } = manifestOf(new Files(root)) ?? {}
  return ['preinstall', 'install', 'postinstall', 'prepare'].some((name) => name in scripts)
}
