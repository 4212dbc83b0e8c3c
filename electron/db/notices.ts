import { Table } from './table.ts'

/** A branch's latest failure or finished work that the user has not seen. Its id is the branch's. */
export interface Notice {
  readonly id: string
  readonly kind: 'failed' | 'finished'
  readonly sessionId: string
  readonly text: string
  readonly createdAt: number
}

const longestNotice = 300

type About = { readonly branchId: string; readonly sessionId: string }

export class Notices extends Table<Notice> {
  add({ branchId: id, sessionId }: About, kind: Notice['kind'], text: string): void {
    this.put({ id, kind, sessionId, text: text.slice(0, longestNotice), createdAt: Date.now() })
  }

  hasFailure(sessionId: string): boolean {
    return this.where("data ->> 'sessionId' = ? AND data ->> 'kind' = 'failed'", sessionId).length > 0
  }
}
