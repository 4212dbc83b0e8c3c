import { z } from 'zod'
import { Effort, Provider } from '../settings.ts'
import { call, done, nothing } from './call.ts'

const ofProvider = z.object({ provider: Provider })

export const ProviderStatus = z.object({
  provider: Provider,
  name: z.string(),
  baseUrl: z.string().nullable(),
  needsKey: z.boolean(),
  /** Where its key comes from. The key itself never leaves the host. */
  key: z.enum(['environment', 'keychain', 'memory']).nullable(),
})
export type ProviderStatus = z.infer<typeof ProviderStatus>

export const models = {
  providers: call(
    'The providers, and the model that a new session would use',
    nothing,
    z.object({
      providers: z.array(ProviderStatus),
      keychain: z.boolean(),
      keychainProblem: z.string().nullable(),
      defaultModel: z.string().nullable(),
    }),
  ),
  list: call(
    "A provider's models as `provider/model`; this is also the connection test",
    ofProvider,
    z.array(z.string()),
  ),
  facts: call(
    "A model's context size in tokens, its reasoning efforts, and its prices in dollars per million tokens where they are known",
    z.object({ model: z.string().describe('`provider/model`') }),
    z.object({
      contextWindow: z.number(),
      efforts: z.array(Effort),
      prices: z.object({ input: z.number(), cached: z.number(), output: z.number() }).nullable(),
    }),
  ),
  setKey: call(
    "Store a provider's key, or forget it with null",
    ofProvider.extend({
      key: z
        .string()
        .trim()
        .regex(/^[!-~]+$/, 'A key has only ASCII letters, digits and signs, and no spaces')
        .nullable(),
    }),
    done,
  ),
}

export const BackgroundProcess = z.object({
  id: z.string(),
  directory: z.string(),
  command: z.string(),
  startedAt: z.number(),
})
export type BackgroundProcess = z.infer<typeof BackgroundProcess>

export const processes = {
  list: call('What shell commands left running', nothing, z.array(BackgroundProcess)),
  log: call("The end of a background process's output", z.object({ id: z.string() }), z.string()),
  stop: call('End a background process and its children', z.object({ id: z.string() }), done),
}
