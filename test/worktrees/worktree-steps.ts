import { execFileSync } from 'node:child_process'
import { chmod } from 'node:fs/promises'
import { delimiter, join, resolve } from 'node:path'
import type { Api } from '../../shared/contract/index.ts'
import type { Workspace } from '../../shared/projects.ts'
import type { Scratch } from '../support/scratch.ts'

type Project = Scratch & { readonly api: Api }
type CreateOptions = Omit<Parameters<Api['worktrees']['create']>[0], 'projectId'>

export async function local(project: Project): Promise<Workspace> {
  return (await project.api.projects.open({ directory: project.directory })).workspace
}

export async function create(project: Project, options: CreateOptions = {}): Promise<Workspace> {
  const { projectId } = await local(project)
  return project.api.worktrees.create({ projectId, wait: true, env: project.env, ...options })
}

export async function list(project: Project): Promise<Workspace[]> {
  return project.api.worktrees.list({ projectId: (await local(project)).projectId })
}

export async function remove(project: Project, directory: string): Promise<void> {
  await project.api.worktrees.remove({ directory, askedFrom: (await local(project)).id })
}

export async function reset(project: Project, directory: string): Promise<void> {
  await project.api.worktrees.reset({ directory, askedFrom: (await local(project)).id, wait: true, env: project.env })
}

export async function undo(project: Project): Promise<void> {
  await project.api.operations.undo({ workspaceId: (await local(project)).id })
}

export async function history(project: Project) {
  return project.api.operations.list({ projectId: (await local(project)).projectId })
}

export async function branches(project: Scratch): Promise<string[]> {
  return (await project.git('branch', '--format=%(refname:short)')).split('\n')
}

export async function commitIn(
  project: Scratch,
  directory: string,
  files: Record<string, string>,
  subject: string,
): Promise<void> {
  for (const [path, text] of Object.entries(files)) await project.write(join(directory, path), text)
  await project.git('-C', directory, 'add', '-A')
  await project.git('-C', directory, 'commit', '-q', '--allow-empty', '-m', subject)
}

/** A repository beside the project. */
export async function otherRepository(project: Scratch, name: string, files: Record<string, string>): Promise<string> {
  const directory = join(project.beside, name)
  await project.git('init', '-q', '-b', 'main', directory)
  await commitIn(project, directory, files, 'start')
  return directory
}

export async function addSubmodule(
  project: Scratch,
  path: string,
  from: string,
  to = project.directory,
): Promise<void> {
  await project.git('config', '--global', 'protocol.file.allow', 'always')
  await project.git('-C', to, 'submodule', '--quiet', 'add', from, path)
  await commitIn(project, to, {}, `add ${path}`)
}

export async function writeScript(project: Scratch, path: string, body: string): Promise<void> {
  await project.write(path, `#!/bin/sh\n${body}\n`)
  await chmod(resolve(project.directory, path), 0o755)
}

export async function collectGarbage(project: Scratch): Promise<void> {
  await project.git('reflog', 'expire', '--expire=now', '--all')
  await project.git('gc', '-q', '--prune=now')
}

/** Makes every checkout of `*.txt` go through a shell command. */
export async function filterCheckouts(project: Scratch, command: string, name = 'test'): Promise<void> {
  await project.write('.git/info/attributes', `*.txt filter=${name}\n`)
  await project.git('config', `filter.${name}.smudge`, command)
  await project.git('config', `filter.${name}.clean`, 'cat')
  await project.git('config', `filter.${name}.required`, 'true')
}

/** Makes sixteen worktrees at once from a remote branch, which is when git's own races show. */
export async function createSixteen(project: Project): Promise<Workspace[]> {
  return Promise.all(Array.from({ length: 16 }, () => create(project, { base: 'origin/main' })))
}

export async function cloneWithFiles(project: Scratch, count: number): Promise<void> {
  const files = Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`d${index % 10}/${index}.txt`, `${index}\n`]),
  )
  await project.git('clone', '-q', await otherRepository(project, 'origin', files), '.')
}

/** A shell command that waits until `open` is called, so that a test can act in the middle of something. */
export function gateIn(project: Scratch, name: string) {
  const [reached, opened] = [join(project.beside, `${name}-reached`), join(project.beside, `${name}-open`)]
  return {
    command: `echo $$ >'${reached}'; until [ -e '${opened}' ] || [ ! -e '${project.beside}' ]; do sleep 0.05; done`,
    isReached: () => project.exists(reached),
    pid: async () => Number(await project.read(reached)),
    open: () => project.write(opened, ''),
  }
}

/** Puts a `git` on the project's PATH that first runs the shell command whose key is among its arguments. */
export async function interceptGit(project: Scratch, before: Record<string, string>): Promise<void> {
  const realGit = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim()
  const cases = Object.entries(before).map(([words, command]) => `*'${words}'*) ${command};;`)
  await writeScript(
    project,
    join(project.root, 'bin/git'),
    `case "$*" in ${cases.join(' ')} esac\nexec '${realGit}' "$@"`,
  )
  project.env.PATH = join(project.root, 'bin') + delimiter + project.env.PATH
}
