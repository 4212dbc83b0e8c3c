import { PleachError } from '../../../shared/errors.ts'
import { unlessAborted } from '../../system/abort.ts'
import { takesSignIn } from './entry.ts'
import { accountOf } from './grants.ts'
import type { SignIn } from './oauth.ts'
import type { Remote } from './remote.ts'
import type { Server } from './server.ts'

function remoteOf({ name, remote }: Server): Remote {
  if (remote && takesSignIn(remote.server)) return remote
  const cause = remote ? 'its entry has an Authorization header' : 'it is a program on this machine'
  throw new PleachError('InvalidInputError', `MCP server "${name}" takes no sign-in: ${cause}.`)
}

/** The sign-ins under way, one for each address. Every workspace's server at that address follows the outcome. */
export class SignIns {
  readonly #servers: () => Server[]
  readonly #latest = new Map<string, { readonly signIn: SignIn; readonly done: Promise<void> }>()

  constructor(servers: () => Server[]) {
    this.#servers = servers
  }

  /** Answers with the address for the browser. */
  async begin(server: Server): Promise<string> {
    const remote = remoteOf(server)
    const account = accountOf(remote.server)
    this.#latest.get(account)?.signIn.cancel()
    // Its refusal says where to sign in, and for what. One to a single call may have asked for more.
    if (server.state !== 'signed-out') await server.start()
    if (server.state === 'failed')
      throw new PleachError('AgentError', `Cannot sign in to "${server.name}": ${server.problem}`)
    const { beginSignIn } = await import('./oauth.ts')
    const signIn = await beginSignIn(server.name, remote, server.challenge)
    const done = signIn.done.then(() => this.#stopAll(account, 'the user signed in.'))
    done.catch((error: Error) => server.note(error.message))
    this.#latest.set(account, { signIn, done })
    return signIn.url
  }

  async finish(server: Server, redirect: string | undefined, signal: AbortSignal | undefined): Promise<void> {
    const latest = this.#latest.get(accountOf(remoteOf(server).server))
    if (!latest) throw new PleachError('NothingToDoError', `No sign-in to "${server.name}" has begun.`)
    if (redirect !== undefined) latest.signIn.deliver(redirect)
    signal?.addEventListener('abort', () => latest.signIn.cancel())
    await unlessAborted(latest.done, signal)
  }

  async signOut(server: Server): Promise<void> {
    const { server: entry, grants } = remoteOf(server)
    const account = accountOf(entry)
    await grants.locks
      .run(account, () => grants.forget(entry))
      .finally(() => this.#stopAll(account, 'the user signed out.'))
  }

  close(): void {
    for (const { signIn } of this.#latest.values()) signIn.cancel()
  }

  async #stopAll(account: string, why: string): Promise<void> {
    const servers = this.#servers().filter(({ remote }) => remote && accountOf(remote.server) === account)
    await Promise.all(servers.map((server) => server.stop(why)))
  }
}
