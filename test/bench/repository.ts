import { randomUUID } from 'node:crypto'
import { mkdir, realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'

export type Side = 'ours' | 'peer'

export interface Repository {
  readonly directory: string
  /** The five files that a turn adds a line to. */
  readonly edited: readonly string[]
}

/** Twenty files to a folder, and ten folders to a package. */
export function sourcePath(index: number): string {
  return `packages/p${Math.floor(index / 200)}/src/d${Math.floor(index / 20) % 10}/f${index}.ts`
}

function* importStream(files: number): Generator<string> {
  // The message makes the root commit unique, which is how opencode tells projects apart.
  yield `commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 36\n${randomUUID()}\n`
  for (let index = 0; index < files; index++) {
    const lines = Array.from(
      { length: 10 + (index % 50) },
      (_, line) => `export const v${line} = ${index * 61 + line}\n`,
    )
    const text = `// file ${index}\n${lines.join('')}`
    yield `M 100644 inline ${sourcePath(index)}\ndata ${text.length}\n${text}\n`
  }
}

/** A packed repository of distinct source files, with a clean checkout. */
export async function generateRepository(parent: string, files: number): Promise<string> {
  const directory = join(parent, `repository-${files}-${randomUUID().slice(0, 8)}`)
  await mkdir(directory, { recursive: true })
  const git = execa({ cwd: directory })
  await git`git init -q -b main`
  await git({ input: [...importStream(files)].join('') })`git fast-import --quiet`
  await git`git reset -q --hard`
  await ageIndex(directory)
  return directory
}

/** Hands each side its repository of a size, made at the first request and put back as it was at the later ones. */
export function repositoriesIn(parent: string): (side: Side, files: number) => Promise<Repository> {
  const made = new Map<string, string>()
  return async (side, files) => {
    const key = `${side} ${files}`
    const directory = made.get(key) ?? (await generateRepository(parent, files))
    const git = execa({ cwd: directory })
    if (made.has(key))
      for (const args of ['reset -q --hard', 'clean -qfd', 'worktree prune']) await git('git', args.split(' '))
    made.set(key, directory)
    // A virtual machine may drop from its page cache what has lain unused.
    await git`sh -c ${'git ls-files -z | xargs -0 cat >/dev/null'}`
    return { directory, edited: [0, 19, 38, 57, 76].map(sourcePath) }
  }
}

/** Two clones of Pleach's own repository, with its history, ignore rules and installed dependencies. */
export async function cloneOwnRepository(parent: string): Promise<Record<Side, Repository>> {
  const source = join(import.meta.dirname, '..', '..')
  const edited = [
    'shared/errors.ts',
    'electron/git/run.ts',
    'electron/app/main.ts',
    'renderer/main.tsx',
    'build/dev.ts',
  ]
  const [ours, peer] = [join(parent, 'ours'), join(parent, 'peer')]
  for (const directory of [ours, peer]) await execa`git clone -q --no-local ${source} ${directory}`
  await execa`cp -a --reflink=auto ${await realpath(join(source, 'node_modules'))} ${join(ours, 'node_modules')}`
  // The peer never opens them, so links will do.
  await execa`cp -al ${join(ours, 'node_modules')} ${join(peer, 'node_modules')}`
  for (const directory of [ours, peer]) await ageIndex(directory)
  return { ours: { directory: ours, edited }, peer: { directory: peer, edited } }
}

/** Git reads a file again on every look for as long as it is no older than the index. */
async function ageIndex(directory: string): Promise<void> {
  await sleep(1100)
  await execa({ cwd: directory })`git update-index -q --refresh --force-write-index`
  await execa`sync -f ${directory}`
}

/** Whether every file of its commit is in a checkout. */
export async function isWhole(checkout: string): Promise<boolean> {
  const list = async (args: string): Promise<string> => (await execa('git', args.split(' '), { cwd: checkout })).stdout
  return (await list('ls-files --deleted')) === '' && (await list('diff-index --cached --name-only HEAD')) === ''
}
