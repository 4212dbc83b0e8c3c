import type { AnyContractProcedure, InferSchemaInput, InferSchemaOutput } from '@orpc/contract'
import { implement, type Router } from '@orpc/server'
import { done } from '../../shared/contract/call.ts'
import { contract } from '../../shared/contract/index.ts'
import type { HostContext } from './compose.ts'

type Contract = typeof contract
type InputOf<Call extends AnyContractProcedure> = InferSchemaOutput<NonNullable<Call['~orpc']['inputSchema']>>
type OutputOf<Call extends AnyContractProcedure> = InferSchemaInput<NonNullable<Call['~orpc']['outputSchema']>>
/** A call that answers `done` needs no value from its handler. */
type Answer<Output> = [Output] extends [true] ? unknown : Output | Promise<Output>

type Handler<Call> = Call extends AnyContractProcedure
  ? (context: HostContext, input: InputOf<Call>, signal: AbortSignal | undefined) => Answer<OutputOf<Call>>
  : never

export const implementer = implement(contract).$context<HostContext>()

/** Serves one area of the contract with a plain function for each call. */
export function handle<Area extends keyof Contract>(
  area: Area,
  handlers: { [Name in keyof Contract[Area]]: Handler<Contract[Area][Name]> },
): Router<Contract[Area], HostContext> {
  const procedures = Object.entries<AnyContractProcedure>(contract[area]).map(([name, call]) => {
    const handler = Reflect.get(handlers, name) as Handler<AnyContractProcedure>
    const procedure = implement(call)
      .$context<HostContext>()
      .handler(async ({ context, input, signal }) => {
        const answer = await handler(context, input, signal)
        return call['~orpc'].outputSchema === done ? true : answer
      })
    return [name, procedure]
  })
  return Object.fromEntries(procedures)
}
