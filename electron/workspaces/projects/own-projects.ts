import { mkdir, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { pleachIdentity } from '../../git/refs.ts'
import { git, vouchFor } from '../../git/run.ts'

/** Makes a repository with one commit of `files`, in the first free folder of `name`, `name-2` and so on. */
export async function createRepository(parent: string, name: string, files: Record<string, string>): Promise<string> {
  await mkdir(parent, { recursive: true })
  let directory: string | undefined
  for (let number = 1; !directory; number++) {
    const candidate = join(parent, number === 1 ? name : `${name}-${number}`)
    // With `recursive`, mkdir answers only if it was the one to make the folder.
    if (await mkdir(candidate, { recursive: true })) directory = candidate
  }
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(directory, path)), { recursive: true })
    await writeFile(join(directory, path), text)
  }
  vouchFor(directory)
  await git(directory, ['init', '--quiet', '--template=', '--initial-branch=main'])
  await commitAll(directory, 'Start')
  return directory
}

/** Commits whatever has changed, as Pleach. */
export async function commitAll(directory: string, message: string): Promise<void> {
  await git(directory, ['add', '--all'])
  const { exitCode } = await git(directory, ['diff', '--cached', '--quiet'], { expect: [0, 1] })
  if (exitCode === 0) return
  const flags = ['--quiet', '--no-gpg-sign', '--allow-empty-message', '--file=-']
  await git(directory, ['-c', 'gc.auto=0', 'commit', ...flags], {
    env: pleachIdentity,
    input: message.replaceAll('\0', ''),
  })
}
