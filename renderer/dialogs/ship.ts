import { create } from 'zustand'
import { useSession } from '../state/session.ts'

/** The workspace whose Ship dialog is open. */
export const useOpenShip = create<string | null>(() => null)

export function openShip(workspaceId: string): void {
  useOpenShip.setState(workspaceId, true)
}

export function closeShip(): void {
  useOpenShip.setState(null, true)
}

// Left open above another session, it would seem to ship that one's files.
useSession.subscribe(({ session }, before) => session?.id !== before.session?.id && closeShip())
