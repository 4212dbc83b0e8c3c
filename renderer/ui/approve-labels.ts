import type { ApproveMode } from '../../shared/settings.ts'

export const approveModes: readonly ApproveMode[] = ['ask', 'edits', 'auto', 'all']

export const approveLabels: Record<ApproveMode, string> = {
  ask: 'Ask first',
  edits: 'Allow edits',
  auto: 'Auto',
  all: 'Allow all',
}

export const approveHints: Record<ApproveMode, string> = {
  ask: 'Edits and commands ask',
  edits: 'Commands ask',
  auto: 'Commands run in a sandbox',
  all: 'Nothing asks or is confined',
}
