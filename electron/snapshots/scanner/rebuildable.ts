import { textOf, statOf } from '../disk.ts'
import { childOf, nameOf, onDisk, parentOf } from '../paths.ts'

/** Names that only tools give. */
const toolFolders = new Set(
  `node_modules bower_components jspm_packages .pnpm-store .npm .next .nuxt .output .svelte-kit .astro .angular .expo
  .docusaurus .turbo .vite .parcel-cache .sass-cache .nyc_output storybook-static playwright-report test-results .venv
  __pycache__ __pypackages__ .tox .nox .eggs .mypy_cache .pytest_cache .ruff_cache htmlcov .gradle .cxx .dart_tool Pods
  DerivedData .stack-work dist-newstyle elm-stuff .zig-cache zig-out .terraform .direnv .ccache .cache`.split(/\s+/),
)

/** What a tool leaves in a folder that it made. */
export const markers = ['CACHEDIR.TAG', 'pyvenv.cfg', 'conda-meta', 'CMakeCache.txt', 'project.assets.json']

const builders = ['package.json', 'pyproject.toml', 'setup.py', 'Makefile', 'build.gradle', 'build.gradle.kts']

/** Names that people give too. They count only beside the file of a tool that uses them. */
const besideProjectFile = new Map([
  ['build', builders],
  ['dist', builders],
  ['out', ['package.json']],
  ['coverage', ['package.json', 'Gemfile']],
  ['target', ['Cargo.toml', 'pom.xml', 'build.sbt', 'project.clj']],
  ['vendor', ['composer.json', 'go.mod', 'Gemfile']],
  ['deps', ['mix.exs']],
  ['_build', ['mix.exs', 'dune-project', 'rebar.config', 'conf.py']],
  ['.build', ['Package.swift']],
  ['bin', ['obj/project.assets.json']],
])

export function isToolFolder(name: string): boolean {
  return toolFolders.has(name) || name.endsWith('.egg-info')
}

/** Whether an ignored folder holds dependencies, build output or a cache. In doubt it does not, and so is backed up. */
export function isRebuildable(root: string, path: string, { outermost }: { outermost: boolean }): boolean {
  const name = nameOf(path)
  if (isToolFolder(name)) return true
  if (outermost && (name === 'build' || name === 'dist')) return true
  const holdsAny = (folder: string, names: readonly string[] = []): boolean =>
    names.some((each) => statOf(onDisk(root, childOf(folder, each))))
  return holdsAny(path, markers) || holdsAny(parentOf(path), besideProjectFile.get(name))
}

/** By its names alone, without a look at the disk. */
export function isInToolFolder(path: string): boolean {
  return path.split('/').some((name) => toolFolders.has(name))
}

/** Whether the folder's own `.gitignore` hides all of it, as tools arrange for what they make. */
export function ignoresItself(root: string, path: string): boolean {
  const file = onDisk(root, childOf(path, '.gitignore'))
  if (!statOf(file)?.isFile()) return false
  const patterns = textOf(file)
  // In a repository's top folder, it only says that files are added by force.
  return /^(\/?\*\*?|\*\*\/\*)\s*$/m.test(patterns) && !/^!/m.test(patterns) && !statOf(onDisk(root, `${path}/.git`))
}
