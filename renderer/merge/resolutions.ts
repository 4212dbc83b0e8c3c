import type { Conflict, Resolution } from '../../shared/files.ts'
import type { ConflictDraft, Progress } from '../../shared/review-drafts.ts'
import { dropDrafts, keepDraft, useReviewDrafts } from '../review/drafts.ts'

export type HandEdit = Extract<Progress, { text: string }>

/** Progress is about these very bytes, so it lapses when either side changes. */
function idOf(projectId: string, { path, ours, theirs, marked, sides }: Conflict): string {
  return JSON.stringify([projectId, path, ours, theirs, marked, ...sides.slice(1, -1)])
}

export function isHandEdit(progress: Progress | undefined): progress is HandEdit {
  return typeof progress === 'object' && 'text' in progress
}

/** Whether the file was written anew, by hand or by an agent, and not put together from choices. */
export function isRewritten(progress: Progress | undefined): boolean {
  return typeof progress === 'object' && ('text' in progress || 'blob' in progress)
}

export function finished(progress: Progress | undefined): Resolution | undefined {
  if (typeof progress !== 'object' || 'side' in progress) return progress
  if ('blob' in progress) return { blob: progress.blob }
  if ('text' in progress) return progress.hasMarkers ? undefined : { text: progress.text }
  return !progress.problem && progress.hunks.every((choice) => choice !== null) ? { hunks: progress.hunks } : undefined
}

/** What the user has decided about a project's conflicts. Each answer is of now, also after a wait. */
export interface Decisions {
  readonly of: (conflict: Conflict) => Progress | undefined
  readonly set: (conflict: Conflict, progress: Progress | undefined) => void
  /** Like `set`, but an edit that the user has begun is set aside among the lapsed ones. */
  readonly offer: (conflict: Conflict, progress: Progress) => void
  /** Hand edits of the same path that were made before one of its sides changed. */
  readonly lapsedEdits: (conflict: Conflict) => ConflictDraft[]
  /** The finished ones by path, as the host takes them. */
  readonly resolve: (conflicts: readonly Conflict[]) => Record<string, Resolution>
  readonly countOpen: (conflicts: readonly Conflict[]) => number
  /** They stay, so that the same conflict after an undo is resolved as before. */
  readonly markApplied: (conflicts: readonly Conflict[]) => void
  readonly wasApplied: (conflict: Conflict) => boolean
}

export function decisionsIn(projectId: string): Decisions {
  function draftOf(conflict: Conflict): ConflictDraft | undefined {
    const draft = useReviewDrafts.getState().get(idOf(projectId, conflict))
    return draft?.type === 'conflict' ? draft : undefined
  }
  const of = (conflict: Conflict): Progress | undefined => draftOf(conflict)?.progress
  const isUnusedEdit = ({ progress, applied }: ConflictDraft): boolean => isHandEdit(progress) && !applied
  function lapsed(conflict: Conflict): ConflictDraft[] {
    const id = idOf(projectId, conflict)
    return [...useReviewDrafts.getState().values()]
      .filter((draft) => draft.type === 'conflict')
      .filter((draft) => draft.projectId === projectId && draft.path === conflict.path && draft.id !== id)
  }
  function set(conflict: Conflict, progress: Progress | undefined): void {
    const id = idOf(projectId, conflict)
    const lapsedChoices = lapsed(conflict).filter((draft) => !isUnusedEdit(draft))
    dropDrafts([...lapsedChoices.map((draft) => draft.id), ...(progress ? [] : [id])])
    if (progress) keepDraft({ type: 'conflict', id, projectId, path: conflict.path, progress })
  }
  return {
    of,
    set,
    offer(conflict, progress) {
      const begun = of(conflict)
      const id = crypto.randomUUID()
      if (isHandEdit(begun)) keepDraft({ type: 'conflict', id, projectId, path: conflict.path, progress: begun })
      set(conflict, progress)
    },
    lapsedEdits: (conflict) => lapsed(conflict).filter(isUnusedEdit),
    resolve: (conflicts) =>
      Object.fromEntries(
        conflicts.flatMap((conflict) => {
          const resolution = finished(of(conflict))
          return resolution ? [[conflict.path, resolution]] : []
        }),
      ),
    countOpen: (conflicts) => conflicts.filter((conflict) => !finished(of(conflict))).length,
    markApplied(conflicts) {
      for (const draft of conflicts.flatMap((conflict) => draftOf(conflict) ?? []))
        keepDraft({ ...draft, applied: true })
    },
    wasApplied: (conflict) => draftOf(conflict)?.applied === true,
  }
}
