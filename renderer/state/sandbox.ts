import { create } from 'zustand'
import type { NoSandbox } from '../../shared/sandbox.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { useShownMachine } from '../host/origins.ts'
import { attempt } from '../ui/errors.ts'

/** Why no sandbox can start; null where one can, and until the host has said. */
export const useNoSandbox = create<NoSandbox | null>(() => null)

export async function checkSandbox(): Promise<void> {
  const machineId = useShownMachine.getState()
  const { noSandbox } = await api.host.sandbox()
  if (machineId === useShownMachine.getState()) useNoSandbox.setState(noSandbox, true)
}

useShownMachine.subscribe(() => {
  useNoSandbox.setState(null, true)
  attempt(checkSandbox())
})
onEvent(({ type }) => type === 'sandbox.changed' && attempt(checkSandbox()))
