import type { ApproveMode } from '../../shared/settings.ts'

export const approveModes: readonly ApproveMode[] = ['ask', 'edits', 'auto', 'all']

export const approveLabels: Record<ApproveMode, string> = {
  ask: 'Ask first',
  edits: 'Allow edits',
  auto: 'Auto',
  all: 'Allow all',
}
