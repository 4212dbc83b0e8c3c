import type { AnyContractProcedure } from '@orpc/contract'
import type { z } from 'zod'
import { contract } from '../../../shared/contract/index.ts'
import { PleachError } from '../../../shared/errors.ts'
import { eventSchemas, type PleachEvent } from '../../../shared/events.ts'
import type { Connection } from '../connection.ts'

const calls: Record<string, Record<string, AnyContractProcedure>> = contract
const knownEvents = new Map<unknown, z.ZodType>(Object.entries(eventSchemas))

/** Holds another machine's answers to the contract, since the window takes their shapes for granted. */
export function checkAnswers(connection: Connection, machine: string): Connection {
  return async (call) => {
    const { area, name } = call
    const answer = await connection(call)
    const result = await calls[area]![name]!['~orpc'].outputSchema!['~standard'].validate(answer)
    if (result.issues) {
      const message = `${machine} answered ${area}.${name} in a form that this version does not know. If an older host still runs there, \`pleach stop\` there ends it.`
      throw new PleachError('RefusedError', message)
    }
    return area === 'host' && name === 'events' ? checkEvents(result.value) : result.value
  }
}

/** After an event that cannot be read, the client reads everything again, as after any that it missed. */
async function* checkEvents(events: AsyncIterable<Partial<PleachEvent> | null>): AsyncGenerator<PleachEvent> {
  for await (const event of events) {
    const schema = knownEvents.get(event?.type)
    // A newer host has more to tell.
    if (!event || !schema) continue
    const properties = schema.safeParse(event.properties).data
    const sequence = Number(event.sequence)
    const projectId = typeof event.projectId === 'string' ? event.projectId : null
    if (properties) yield { sequence, projectId, type: event.type, properties } as PleachEvent
    else yield { sequence, projectId: null, type: 'connected', properties: { resumed: false } }
  }
}
