import type { ApproveMode } from '../../shared/settings.ts'

export const approveModes: readonly ApproveMode[] = ['ask', 'edits', 'all']

export const approveLabels: Record<ApproveMode, string> = { ask: 'Ask first', edits: 'Allow edits', all: 'Allow all' }
