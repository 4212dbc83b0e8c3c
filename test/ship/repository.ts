import { join } from 'node:path'
import type { TestProject } from '../support/project.ts'

export interface Place {
  readonly workspaceId: string
  readonly directory: string
  readonly branch: string
  write(path: string, text: string): Promise<void>
  read(path: string): Promise<string>
  git(...args: string[]): Promise<string>
  /** Writes files and commits them with plain git. */
  commit(message: string, files: Record<string, string>): Promise<void>
}

/** A repository with three files, its own checkout, and a worktree. */
export async function repositoryWithWorktree(project: TestProject): Promise<{ main: Place; tree: Place }> {
  for (const name of ['a', 'b', 'c']) await project.write(`${name}.txt`, `${name}\n`)
  await project.repo()
  await project.git('config', 'user.name', 'Committer')
  await project.git('config', 'user.email', 'committer@example.invalid')
  const { workspace } = await project.api.projects.open({ directory: project.directory })
  const worktree = await project.api.worktrees.create({ projectId: workspace.projectId, name: 'work', wait: true })

  const toPlace = ({ id, directory, branch }: typeof workspace): Place => ({
    workspaceId: id,
    directory,
    branch: branch!,
    write: (path, text) => project.write(join(directory, path), text),
    read: (path) => project.read(join(directory, path)),
    git: (...args) => project.git('-C', directory, ...args),
    async commit(message, files) {
      for (const [path, text] of Object.entries(files)) await this.write(path, text)
      await this.git('add', '--force', ...Object.keys(files))
      await this.git('commit', '-q', '-m', message)
    },
  })
  return { main: toPlace(workspace), tree: toPlace(worktree) }
}

export function at({ workspaceId }: Place): { workspaceId: string } {
  return { workspaceId }
}
