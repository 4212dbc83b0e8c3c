import { create } from 'zustand'
import { nameOf, thisMachine, type Machine } from '../../shared/machines.ts'
import { machineOf } from '../host/origins.ts'

/** The other machines. */
export const useMachines = create<Machine[]>(() => [])

/** Undefined for this one. */
export function useMachine(machineId: string): Machine | undefined {
  return useMachines((machines) => machines.find(({ id }) => id === machineId))
}

export function machineName(machineId: string): string | undefined {
  const machine = useMachines.getState().find(({ id }) => id === machineId)
  return machine && nameOf(machine)
}

/** A project's name, with its machine's unless that is this one. */
export function projectLabel({ id, name }: { id: string; name: string }): string {
  const machine = machineName(machineOf(id))
  return machine ? `${name} on ${machine}` : name
}

/** Those that can answer now. A read of all machines asks only these, since a call waits for its machine. */
export function machinesInReach(): string[] {
  const others = useMachines.getState().filter(({ status }) => status === 'connected')
  return [thisMachine, ...others.map(({ id }) => id)]
}

export function onMachineRemoved(listener: (machineId: string) => void): void {
  useMachines.subscribe((now, before) => {
    for (const { id } of before) if (!now.some((machine) => machine.id === id)) listener(id)
  })
}
