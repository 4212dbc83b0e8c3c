import { Provider } from '../../../shared/settings.ts'
import { connectionTo, defaultModel } from '../../agents/providers/access.ts'
import { baseUrlOf, parseModelId, providers } from '../../agents/providers/catalog.ts'
import { listModels } from '../../agents/providers/list-models.ts'
import { factsOf } from '../../agents/providers/model-facts.ts'
import { effortsOf } from '../../agents/providers/reasoning.ts'
import { handle } from '../implementer.ts'

export const models = handle('models', {
  async providers({ agents: { keys }, settings, environment }) {
    const env = await environment()
    const statuses = Provider.options.map(async (provider) => ({
      provider,
      name: providers[provider].name,
      baseUrl: baseUrlOf(provider, settings(), env),
      needsKey: providers[provider].needsKey,
      key: (await keys.find(provider, env))?.source ?? null,
    }))
    const keychainProblem = await keys.keychainProblem()
    return {
      providers: await Promise.all(statuses),
      keychain: keychainProblem === null,
      keychainProblem,
      defaultModel: defaultModel(settings(), env),
    }
  },
  list: async ({ agents, settings, environment }, { provider }) =>
    listModels(provider, await connectionTo(provider, settings(), agents.keys, await environment())),
  async facts({ agents, settings, environment }, { model }) {
    const { provider } = parseModelId(model)
    const env = await environment()
    const { contextWindow, prices } = await factsOf(model, settings(), baseUrlOf(provider, settings(), env))
    const connection = provider === 'ollama' ? await connectionTo(provider, settings(), agents.keys, env) : null
    return { contextWindow, prices: prices?.[0] ?? null, efforts: await effortsOf(model, settings(), connection) }
  },
  // A key that the keychain refuses is still in force for this run.
  setKey: ({ agents, events }, { provider, key }) =>
    agents.keys.set(provider, key).finally(() => events.emit('settings.changed', null, {})),
})
