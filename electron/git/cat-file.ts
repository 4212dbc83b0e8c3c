import { randomUUID } from 'node:crypto'
import { PleachError } from '../../shared/errors.ts'
import { git } from './run.ts'

/** Each blob's bytes as a checkout would write them at its path, after line ends and filters such as LFS. */
export async function readAsCheckedOut(
  checkout: string,
  files: readonly { readonly blob: string; readonly path: string }[],
): Promise<Buffer[]> {
  if (files.length === 0) return []
  // Git heads each answer with the size before filters, so its answer to a made-up name marks where each one ends.
  const madeUp = randomUUID()
  const input = files.map(({ blob, path }) => `${blob} ${path}\0${madeUp} none\0`).join('')
  const { bytes } = await git(checkout, ['cat-file', '--batch', '--filters', '-z'], { input })
  const divider = `\n${madeUp} missing\n`
  let at = 0
  return files.map(({ blob, path }) => {
    const start = bytes.indexOf('\n', at) + 1
    const end = bytes.indexOf(divider, start)
    if (end === -1 || !bytes.toString('latin1', at, start).startsWith(`${blob} blob `)) {
      throw new PleachError('GitError', `Git lacks the committed ${path} in ${checkout}. Run \`git fsck\` there.`)
    }
    at = end + divider.length
    return bytes.subarray(start, end)
  })
}
