import type { Draft, DraftChange, UnsentMessage } from '../../shared/contract/sessions.ts'
import type { Image } from '../../shared/messages.ts'
import type { ReviewDraft } from '../../shared/review-drafts.ts'
import type { BranchRecord } from './branches.ts'
import type { Db } from './database.ts'
import { selectDocuments, Table } from './documents.ts'

export const unsentMessages = new Table<UnsentMessage & { readonly branchId: string }>('unsent_messages', 'message')

export const reviewDrafts = new Table<ReviewDraft>('review_drafts', 'draft')

/** An unsent message that has left the queue, by a stop or a crash, counts as returned. */
export function readDraft(db: Db, branch: BranchRecord): Draft {
  return {
    text: db.get<{ text: string }>('SELECT text FROM drafts WHERE branch_id = ?', branch.id)?.text ?? '',
    images: selectDocuments<Image[]>(db, 'SELECT data FROM draft_images WHERE branch_id = ?', branch.id).flat(),
    returned: unsentMessages
      .where(db, 'branch_id = ? ORDER BY rowid', branch.id)
      .filter(({ id }) => !branch.queue.some((queued) => queued.id === id))
      .map(({ id, text, images }) => ({ id, text, images })),
  }
}

export function saveDraft(db: Db, branchId: string, { text, images, taken, returned }: DraftChange): void {
  db.transaction(() => {
    db.run('INSERT OR REPLACE INTO drafts VALUES (?, ?)', branchId, text)
    if (images) db.run('INSERT OR REPLACE INTO draft_images VALUES (?, ?)', branchId, JSON.stringify(images))
    for (const message of returned) unsentMessages.put(db, { ...message, branchId })
    for (const id of taken) db.run('DELETE FROM unsent_messages WHERE id = ? AND branch_id = ?', id, branchId)
  })
}

export function hasDraft(db: Db, branch: BranchRecord): boolean {
  const { text, images, returned } = readDraft(db, branch)
  return text !== '' || images.length > 0 || returned.length > 0
}
