import { builtInAgent } from '../../shared/built-in-agent.ts'
import { Provider, type Settings } from '../../shared/settings.ts'

/**
 * Why values of the right type cannot work. A change that adds one is refused.
 * One that is in the file already fails only where it is used, so that Settings can still mend it.
 */
export function* unusableValues({ model, models, providers, agent, agents, editor }: Settings): Generator<string> {
  for (const id of [...(model === null ? [] : [model]), ...Object.keys(models)]) {
    const [, provider] = /^(\w+)\/\S/.exec(id) ?? []
    if (!Provider.safeParse(provider).success) {
      yield `"${id}" is not provider/model, where the provider is one of ${Provider.options.join(', ')}`
    }
  }
  for (const { baseUrl } of Object.values(providers)) {
    // `localhost:1234/v1` is a valid URL too, whose scheme is `localhost`.
    if (!/^https?:\/\//i.test(baseUrl)) yield `"${baseUrl}" does not start with http:// or https://`
    else if (/\s/.test(baseUrl)) yield `"${baseUrl}" has a space in it`
  }
  for (const [id, { command }] of Object.entries(agents)) {
    if (id === builtInAgent) yield `"${id}" is the name of the built-in agent`
    if (!command[0]?.trim()) yield `the command of "${id}" names no program`
  }
  if ([agent, ...Object.keys(agents)].some((id) => !id.trim())) yield 'an agent needs a name'
  if (!editor.trim()) yield 'the editor needs a command'
}
