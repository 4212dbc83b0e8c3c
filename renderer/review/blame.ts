import { toast } from 'sonner'
import type { Blame, BlamedTurn, BlameInput } from '../../shared/contract/commits.ts'
import type { FileDiff } from '../../shared/files.ts'
import { revealCommit } from '../actions/chat.ts'
import { closeBlame } from '../dialogs/blame.ts'
import { closeDiff } from '../dialogs/diff.ts'
import { closeOperationDialogs } from '../dialogs/operations.ts'
import { closeShip } from '../dialogs/ship.ts'
import { api } from '../host/api.ts'
import { useSession } from '../state/session.ts'
import type { LinePlace } from './diff-rows.ts'

/** Where a diff's files belong. By default on the branch on show. */
export type BlameAt = Pick<BlameInput, 'branchId' | 'commitId'>

export interface BlamedDiff {
  projectId: string
  file: Pick<FileDiff, 'path' | 'before' | 'after' | 'renamedFrom'>
  at?: BlameAt
}

export function sideToBlame({ projectId, file, at }: BlamedDiff, side: LinePlace['side']): BlameInput {
  const [path, version] = side === 'additions' ? [file.path, file.after] : [file.renamedFrom ?? file.path, file.before]
  const where = at ?? { branchId: useSession.getState().branchId ?? undefined }
  return { ...where, projectId, path, blob: version?.blob ?? undefined }
}

export function turnOfLine({ lines, turns }: Blame, line: number): BlamedTurn | undefined {
  return turns.find(({ id }) => id === lines[line - 1]?.id)
}

export async function goToTurn({ id, sessionId, branchId }: BlamedTurn): Promise<void> {
  for (const close of [closeBlame, closeDiff, closeShip, closeOperationDialogs]) close()
  await revealCommit({ sessionId, branchId, commitId: id })
}

export async function goToWriter(diff: BlamedDiff, { side, lineNumber }: LinePlace): Promise<void> {
  const turn = turnOfLine(await api.review.blameFile(sideToBlame(diff, side)), lineNumber)
  if (turn) await goToTurn(turn)
  else toast('No turn wrote this line: it was there before, or was typed by hand.')
}
