import type { Draft, DraftChange, UnsentMessage } from '../../shared/contract/sessions.ts'
import type { Image } from '../../shared/messages.ts'
import type { BranchRecord } from './branches.ts'
import { Table } from './table.ts'

/** What the user has written and not sent. Its rows are the messages that were queued, and have not begun. */
export class Drafts extends Table<UnsentMessage & { readonly branchId: string }> {
  /** An unsent message that has left the queue, by a stop or a crash, counts as returned. */
  read(branch: BranchRecord): Draft {
    return {
      text: this.sql.get<{ text: string }>('SELECT text FROM drafts WHERE branch_id = ?', branch.id)?.text ?? '',
      images: this.sql.documents<Image[]>('SELECT data FROM draft_images WHERE branch_id = ?', branch.id).flat(),
      returned: this.where('branch_id = ? ORDER BY rowid', branch.id)
        .filter(({ id }) => !branch.queue.some((queued) => queued.id === id))
        .map(({ id, text, images }) => ({ id, text, images })),
    }
  }

  save(branchId: string, { text, images, taken, returned }: DraftChange): void {
    this.sql.transaction(() => {
      this.sql.run('INSERT OR REPLACE INTO drafts VALUES (?, ?)', branchId, text)
      if (images) this.sql.run('INSERT OR REPLACE INTO draft_images VALUES (?, ?)', branchId, JSON.stringify(images))
      for (const message of returned) this.put({ ...message, branchId })
      for (const id of taken) this.sql.run('DELETE FROM unsent_messages WHERE id = ? AND branch_id = ?', id, branchId)
    })
  }

  has(branch: BranchRecord): boolean {
    const { text, images, returned } = this.read(branch)
    return text !== '' || images.length > 0 || returned.length > 0
  }
}
