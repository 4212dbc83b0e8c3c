import { create } from 'zustand'
import type { BlameInput } from '../../shared/contract/commits.ts'
import { useSession } from '../state/session.ts'

/** The file whose lines are on show with their turns. It opens above a diff. */
export const useOpenBlame = create<BlameInput | null>(() => null)

export function openBlame(file: BlameInput): void {
  useOpenBlame.setState(file, true)
}

export function closeBlame(): void {
  useOpenBlame.setState(null, true)
}

useSession.subscribe(({ session }, before) => session?.id !== before.session?.id && closeBlame())
