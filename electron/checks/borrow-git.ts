import { existsSync } from 'node:fs'
import { cp, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { git, gitOn } from '../git/run.ts'
import { deleteFolder } from '../system/folders.ts'

/**
 * Gives a folder a new repository at `commit`, which reads the objects of another and has a copy of its refs. The other
 * does not list it, and is safe from whatever a check does with git.
 */
export async function borrowGit(directory: string, repository: string, commit: string): Promise<void> {
  const own = join(directory, '.git')
  await deleteFolder(own)
  const format = commit.length === 64 ? 'sha256' : 'sha1'
  const listing = ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/tags', 'refs/remotes']
  const [refs] = await Promise.all([
    gitOn(repository, listing),
    git(directory, ['init', '--quiet', '--template=', `--object-format=${format}`], {
      env: { GIT_DEFAULT_REF_FORMAT: 'files' },
    }),
  ])
  await writeFile(join(own, 'objects', 'info', 'alternates'), `${join(repository, 'objects')}\n`)
  await writeFile(join(own, 'packed-refs'), refs.bytes)
  await writeFile(join(own, 'HEAD'), `${commit}\n`)
  for (const name of ['shallow', join('info', 'exclude')])
    if (existsSync(join(repository, name))) await cp(join(repository, name), join(own, name), { dereference: true })
  await git(directory, ['read-tree', commit])
}
