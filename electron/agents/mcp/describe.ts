import { attempt, upperFirst } from 'es-toolkit'
import type { McpServerInfo } from '../../../shared/contract/mcp.ts'
import { messageOf } from '../../../shared/errors.ts'
import { visibleText } from '../../system/plain-text.ts'
import { maskSecrets } from '../secrets.ts'
import { targetOf, type Definition } from './definitions.ts'
import { secretsOf, takesSignIn, type McpPlace } from './entry.ts'
import type { Grants } from './grants.ts'
import { keptOutNotes } from './keeping-out.ts'
import { commandsOf } from './prompts.ts'
import type { Server } from './server.ts'

/** A server as the page and the command line show it. `server` is its workspace's, if that has been started. */
export function describeServer(
  definition: Definition,
  server: Server | undefined,
  place: McpPlace & { readonly grants: Grants },
): McpServerInfo {
  const { name, source, file, written, unused } = definition
  const target = written ? visibleText(maskSecrets(targetOf(written), secretsOf(written))) : ''
  const canSwitch = unused?.state === 'off' ? unused.cause === '' : unused?.state !== 'replaced'
  const bare = {
    name,
    source,
    file,
    target,
    canSwitch,
    signIn: null,
    instructions: '',
    tools: [],
    prompts: [],
    hasResources: false,
  }
  if (definition.unused) return { ...bare, state: definition.unused.state, note: upperFirst(definition.unused.cause) }

  const [error, filled] = server ? [null, server.plan.server] : attempt(() => definition.fill(place))
  if (!filled) return { ...bare, state: 'failed', note: upperFirst(messageOf(error)) }
  const isRemote = filled.type !== 'stdio'
  const kept = isRemote ? place.grants.known(filled) : undefined
  const signIn = kept?.grant
    ? kept.problem
      ? 'memory'
      : 'keychain'
    : isRemote && takesSignIn(filled)
      ? 'possible'
      : null
  if (!server) return { ...bare, signIn, state: 'stopped', note: '' }

  const { state, problem, catalog, plan } = server
  const notes = [
    state === 'failed' && upperFirst(problem ?? ''),
    signIn === 'memory' &&
      `The sign-in lasts only until Pleach quits, since the system keychain failed: ${kept?.problem}`,
    plan.keptOut === 'untrusted' && state !== 'failed' && keptOutNotes.untrusted,
  ]
  const shown = { ...bare, signIn, state, note: notes.filter(Boolean).join('\n') } as const
  if (state !== 'ready') return shown
  const tools = catalog.tools.map((tool) => ({ name: tool.name, description: tool.description ?? tool.title ?? '' }))
  return {
    ...shown,
    tools,
    prompts: commandsOf(server),
    instructions: catalog.instructions,
    hasResources: catalog.hasResources,
  }
}
