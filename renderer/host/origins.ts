import { create } from 'zustand'
import { thisMachine } from '../../shared/machines.ts'

// Which machine a call is for follows from the ids in it. So a new call needs no entry anywhere, as long as its
// fields for ids are named like the others.

const idField = /^(ids?|into|askedFrom)$|Ids?$/

/** The machine of the session on show, unless one is pinned. A call that names nothing goes there. */
export const useShownMachine = create<string>(() => thisMachine)

let ofSession = thisMachine
let pinned: { readonly machineId: string } | null = null

export function showMachine(machineId: string): void {
  ofSession = machineId
  useShownMachine.setState(pinned?.machineId ?? machineId, true)
}

/** For a dialog about one machine, until the returned function is called. What it saves as it closes still goes there. */
export function pinMachine(machineId: string): () => void {
  const pin = (pinned = { machineId })
  showMachine(ofSession)
  return () =>
    queueMicrotask(() => {
      if (pinned === pin) pinned = null
      showMachine(ofSession)
    })
}

/** The machines that have used each id. Most are random and have one; a check's digest or an agent's name may have more. */
const origins = new Map<string, string[]>()

function forEachId(value: unknown, visit: (id: string) => void, field = ''): void {
  if (typeof value === 'string') {
    if (idField.test(field)) visit(value)
  } else if (Array.isArray(value)) {
    for (const item of value) forEachId(item, visit, field)
  } else if (typeof value === 'object' && value !== null) {
    for (const name in value) forEachId(Reflect.get(value, name), visit, name)
  }
}

/** Notes the ids in what a machine has said, or has been told. */
export function noteOrigins(machineId: string, value: unknown): void {
  forEachId(value, (id) => {
    const known = origins.get(id)
    if (!known) origins.set(id, [machineId])
    else if (!known.includes(machineId)) known.push(machineId)
  })
}

/** Of a project, a workspace, a session or the like. No machine can take over an id that another has used first. */
export function machineOf(id: string | null | undefined): string {
  return origins.get(id ?? '')?.[0] ?? thisMachine
}

export function isRemote(id: string | null | undefined): boolean {
  return machineOf(id) !== thisMachine
}

/** The machine that knows all the ids in a call's input. */
export function machineFor(input: unknown): string {
  const named: string[][] = []
  forEachId(input, (id) => origins.has(id) && named.push(origins.get(id)!))
  const shown = useShownMachine.getState()
  const candidates = [shown, ...named.flat()]
  return candidates.find((machine) => named.every((known) => known.includes(machine))) ?? named[0]?.[0] ?? shown
}
