import { create } from 'zustand'
import type { DiffScope } from '../../shared/contract/commits.ts'
import { useSession } from '../state/session.ts'

export interface DiffRequest {
  readonly scope: DiffScope
  /** The file to show first. */
  readonly path?: string
}

export const useOpenDiff = create<DiffRequest | null>(() => null)

export function openDiff(scope: DiffScope, path?: string): void {
  useOpenDiff.setState({ scope, path }, true)
}

export function closeDiff(): void {
  useOpenDiff.setState(null, true)
}

// A notification or a shortcut can open another session under the dialog.
useSession.subscribe(({ session }, before) => session?.id !== before.session?.id && closeDiff())
