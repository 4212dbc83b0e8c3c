import type { Conflict, Resolution } from '../../shared/files.ts'
import type { ConflictDraft, Progress } from '../../shared/review-drafts.ts'
import { dropDrafts, keepDraft, useReviewDrafts } from '../review/drafts.ts'

export type HandEdit = Extract<Progress, { text: string }>

/** Progress is about these very bytes, so it lapses when either side changes. */
function idOf(projectId: string, { path, ours, theirs, marked }: Conflict): string {
  return JSON.stringify([projectId, path, ours, theirs, marked])
}

export function isHandEdit(progress: Progress | undefined): progress is HandEdit {
  return typeof progress === 'object' && 'text' in progress
}

/** Whether the file was written anew, by hand or by an agent, and not put together from choices. */
export function isRewritten(progress: Progress | undefined): boolean {
  return typeof progress === 'object' && !('hunks' in progress)
}

export function finished(progress: Progress | undefined): Resolution | undefined {
  if (typeof progress !== 'object' || 'blob' in progress) return progress
  if ('text' in progress) return progress.hasMarkers ? undefined : { text: progress.text }
  return progress.hunks.every((choice) => choice !== null) ? { hunks: progress.hunks } : undefined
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
  readonly forget: (conflicts: readonly Conflict[]) => void
}

export function decisionsIn(projectId: string): Decisions {
  function of(conflict: Conflict): Progress | undefined {
    const draft = useReviewDrafts.getState().get(idOf(projectId, conflict))
    return draft?.type === 'conflict' ? draft.progress : undefined
  }
  function lapsed(conflict: Conflict): ConflictDraft[] {
    const id = idOf(projectId, conflict)
    return [...useReviewDrafts.getState().values()]
      .filter((draft) => draft.type === 'conflict')
      .filter((draft) => draft.projectId === projectId && draft.path === conflict.path && draft.id !== id)
  }
  function set(conflict: Conflict, progress: Progress | undefined): void {
    const id = idOf(projectId, conflict)
    const lapsedChoices = lapsed(conflict).filter((draft) => !isHandEdit(draft.progress))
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
    lapsedEdits: (conflict) => lapsed(conflict).filter(({ progress }) => isHandEdit(progress)),
    resolve: (conflicts) =>
      Object.fromEntries(
        conflicts.flatMap((conflict) => {
          const resolution = finished(of(conflict))
          return resolution ? [[conflict.path, resolution]] : []
        }),
      ),
    countOpen: (conflicts) => conflicts.filter((conflict) => !finished(of(conflict))).length,
    forget: (conflicts) => dropDrafts(conflicts.map((conflict) => idOf(projectId, conflict))),
  }
}
