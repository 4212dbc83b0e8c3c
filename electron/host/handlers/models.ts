import { Provider } from '../../../shared/settings.ts'
import { connectionTo, defaultModel } from '../../agents/providers/access.ts'
import { baseUrlOf, providers } from '../../agents/providers/catalog.ts'
import { listModels } from '../../agents/providers/list-models.ts'
import { factsOf } from '../../agents/providers/model-facts.ts'
import { implementer } from '../implementer.ts'

export const models = {
  providers: implementer.models.providers.handler(async ({ context }) => {
    const env = await context.environment()
    const settings = context.settings()
    const { keys } = context.agents
    const statuses = Provider.options.map(async (provider) => ({
      provider,
      name: providers[provider].name,
      baseUrl: baseUrlOf(provider, settings, env),
      needsKey: providers[provider].needsKey,
      key: (await keys.find(provider, env))?.source ?? null,
    }))
    return {
      providers: await Promise.all(statuses),
      keychainProblem: await keys.keychainProblem(),
      defaultModel: defaultModel(settings, env),
    }
  }),
  list: implementer.models.list.handler(async ({ input: { provider }, context }) => {
    const env = await context.environment()
    return listModels(provider, await connectionTo(provider, context.settings(), context.agents.keys, env))
  }),
  facts: implementer.models.facts.handler(({ input, context }) => factsOf(input.model, context.settings())),
  setKey: implementer.models.setKey.handler(async ({ input, context }) => {
    // A key that the keychain refuses is still in force for this run.
    await context.agents.keys
      .set(input.provider, input.key)
      .finally(() => context.events.emit('settings.changed', null, {}))
    return true as const
  }),
}
