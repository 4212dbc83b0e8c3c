import { os } from '@orpc/server'
import type { z } from 'zod'
import { errorStatus, PleachError } from '../../shared/errors.ts'
import { convertingErrors, toCallError } from '../client/call-errors.ts'
import { checkInput } from './check-input.ts'
import type { HostContext } from './compose.ts'

/** Shutdown waits for running calls, so it cannot wait for those that ask for it, nor refuse the greeting before them. */
export const outlastShutdown: ReadonlySet<string> = new Set(['host.stop', 'host.handOver', 'host.status'])
// These would run with approvals and limits other than the ones that the user wrote down.
const needSettings = new Set(['turns.send', 'turns.spawn', 'turns.bestOf', 'storage.clean'])

/** What every call goes through: it keeps the host up, and its failure is named and logged. */
export const aroundCalls = os
  .$context<HostContext>()
  .middleware(async ({ context, path, procedure, next }, input, answer) => {
    const { lifetime, log, settingsFile } = context
    const name = path.join('.')
    if (typeof input === 'object' && input !== null) {
      log.hideSecretsOf({ ...input, ...(input as { env?: object }).env })
    }

    const run = async (): Promise<unknown> => {
      checkInput(procedure['~orpc'].inputSchema as z.ZodType, input)
      if (outlastShutdown.has(name)) return (await next()).output
      if (lifetime.leaving.aborted) throw new PleachError('HostLeavingError', 'Pleach is stopping. Try again.')
      const problem = needSettings.has(name) && settingsFile.read().problem
      if (problem) throw new PleachError('SettingsError', `Fix the settings file first. ${problem}`)
      return (await lifetime.track(Promise.resolve(next()))).output
    }
    const report = (error: unknown): Error => {
      const failure = toCallError(error)
      if (errorStatus[failure.code] === 500) log.error(name, error)
      else log.info(`${name} was refused: ${failure.code}`)
      return failure
    }
    return answer(await convertingErrors(run, report))
  })
