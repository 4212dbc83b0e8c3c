import { create } from 'zustand'
import type { NoSandbox } from '../../shared/sandbox.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { attempt } from '../ui/errors.ts'

/** Why no sandbox can start; null where one can, and until the host has said. */
export const useNoSandbox = create<NoSandbox | null>(() => null)

export async function checkSandbox(): Promise<void> {
  useNoSandbox.setState((await api.host.sandbox()).noSandbox, true)
}

onEvent(({ type }) => type === 'sandbox.changed' && attempt(checkSandbox()))
