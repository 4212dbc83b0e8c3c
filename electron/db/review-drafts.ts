import type { ReviewDraft } from '../../shared/review-drafts.ts'
import { documentTable, type Table } from './documents.ts'

export const reviewDrafts: Table<ReviewDraft> = documentTable('review_drafts', 'draft')
