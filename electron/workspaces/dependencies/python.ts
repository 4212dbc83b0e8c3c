import { existsSync } from 'node:fs'
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path'
import { partition } from 'es-toolkit'
import { textOf } from '../../snapshots/disk.ts'
import type { Variables } from '../../system/environment.ts'
import { isWithin, realOrSame } from '../../system/paths.ts'
import { present } from '../../system/present.ts'
import { namesInReach } from '../../system/stats.ts'
import { homeOf } from '../../system/user-home.ts'

export function isPythonEnvironment(folder: string): boolean {
  return existsSync(join(folder, 'pyvenv.cfg')) || existsSync(join(folder, 'conda-meta'))
}

function entriesOf(folder: string, pattern = /./): string[] {
  return namesInReach(folder)
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name))
}

/** The entries of an environment's or an interpreter's `site-packages` whose names match. */
export function installedIn(prefix: string, pattern: RegExp): string[] {
  const libraries = [...entriesOf(join(prefix, 'lib'), /^(python|pypy)\d/), join(prefix, 'Lib')]
  return libraries.flatMap((library) =>
    ['site-packages', 'dist-packages'].flatMap((name) => entriesOf(join(library, name), pattern)),
  )
}

/** The folders from which an environment's editable installs are imported. */
export function editableFolders(prefix: string): string[] {
  const [lists, hooks] = partition(installedIn(prefix, /\.pth$|^_.*editable.*\.py$/), (file) => file.endsWith('.pth'))
  const listed = lists.flatMap((file) => textOf(file).split(/\r?\n/).filter(isAbsolute))
  // An import hook names each package's own folder or file, in quotes.
  const hooked = hooks.flatMap((file) =>
    Array.from(
      textOf(file).matchAll(/['"]([\w.]+)['"][:,] ['"]((?:\/|\w:\\).*?)['"][,})]/g),
      ([, name = '', path = '']) =>
        name
          .split('.')
          .reduce((folder) => dirname(folder), path.replaceAll('\\\\', '\\').replace(/.__init__\.py$/, '')),
    ),
  )
  return [...listed, ...hooked].map((folder) => realOrSame(folder.trim()))
}

/** The environments and interpreters that `python` may mean for a caller. */
export function prefixesOf(env: Readonly<Partial<Variables>>): string[] {
  const onPath = (env.PATH?.split(delimiter) ?? []).filter(isAbsolute).flatMap((folder) => {
    if (basename(folder) === 'shims') return entriesOf(join(dirname(folder), 'versions'))
    return existsSync(join(folder, 'python3')) ? [dirname(folder)] : []
  })
  const ofUser = env.HOME && join(env.HOME, '.local')
  return [...new Set([...present(env.VIRTUAL_ENV, env.CONDA_PREFIX, ofUser), ...onPath])].filter(isAbsolute)
}

/** The virtual environment outside a project in which it is developed: the caller's, or else Poetry's or Pipenv's. */
export function outsideEnvironment(root: string, env: Variables): string | undefined {
  const has = (...names: string[]): boolean => names.some((name) => existsSync(join(root, name)))
  const runsProject = (prefix: string): boolean => editableFolders(prefix).some((folder) => isWithin(root, folder))
  const active = env.VIRTUAL_ENV && realOrSame(env.VIRTUAL_ENV)
  if (active && existsSync(join(active, 'pyvenv.cfg'))) {
    return has('pyproject.toml', 'setup.py', 'requirements.txt', 'Pipfile') || runsProject(active) ? active : undefined
  }
  if (has('.venv') || !has('poetry.lock', 'Pipfile')) return undefined
  const home = homeOf(env)
  const caches = [env.XDG_CACHE_HOME ?? join(home, '.cache'), join(home, 'Library/Caches')]
  const shelves = [
    ...caches.map((cache) => join(cache, 'pypoetry/virtualenvs')),
    env.WORKON_HOME ?? join(home, '.local/share/virtualenvs'),
  ]
  const isItsOwn = (prefix: string): boolean => textOf(join(prefix, '.project')).trim() === root || runsProject(prefix)
  return shelves.flatMap((shelf) => entriesOf(shelf)).findLast(isItsOwn)
}

/** The path under which an environment was made, which may lead through a link, or to where its project once was. */
export function birthplaceOf(prefix: string): string | undefined {
  return /^\s*(?:export )?VIRTUAL_ENV=(['"]?)(\/.*)\1$/m.exec(textOf(join(prefix, 'bin/activate')))?.[2]
}
