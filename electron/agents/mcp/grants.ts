import { hash } from 'node:crypto'
import type { StoredOAuthClientInformation, StoredOAuthTokens } from '@modelcontextprotocol/client'
import { compact } from 'es-toolkit'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { Locks } from '../../system/locks.ts'
import { keychainEntry } from '../providers/keys.ts'
import type { RemoteServer } from './entry.ts'

/** What a sign-in to one server gave. */
export interface Grant {
  readonly client: StoredOAuthClientInformation
  readonly tokens: StoredOAuthTokens
  readonly resourceMetadataUrl?: string
}

interface Kept {
  readonly grant: Grant | null
  /** Why the keychain does not have it. */
  readonly problem: string | null
}

/** A token belongs to an address, whatever a file calls it, so every workspace and project shares one sign-in. */
export function accountOf({ url, oauth }: RemoteServer): string {
  // A keychain shows its entries' names, and an address may hold a key.
  return `mcp ${new URL(url).host} ${hash('sha256', `${url} ${oauth?.clientId ?? ''}`).slice(0, 32)}`
}

/** The sign-ins to MCP servers: in the system keychain, or in this host's memory without one. */
export class Grants {
  /** Every token that this host has held. */
  readonly secrets = new Set<string>()
  /** By account. A refresh token may be good for one use only. */
  readonly locks = new Locks()
  readonly #home: string
  readonly #kept = new Map<string, Kept>()
  readonly #reading = new Map<string, Promise<void>>()

  constructor(home: string) {
    this.#home = home
  }

  /** Without waiting for the keychain, which may be locked. */
  known(server: RemoteServer): Kept | undefined {
    return this.#kept.get(accountOf(server))
  }

  async find(server: RemoteServer): Promise<Grant | null> {
    const account = accountOf(server)
    if (!this.#reading.has(account)) this.#reading.set(account, this.#read(server))
    if (!this.#kept.has(account)) await this.#reading.get(account)
    return this.known(server)?.grant ?? null
  }

  /** A keychain that was locked may be open by now. */
  readAgain(server: RemoteServer): void {
    if (this.known(server)?.grant !== null) return
    for (const map of [this.#kept, this.#reading]) map.delete(accountOf(server))
  }

  async save(server: RemoteServer, given: Grant): Promise<void> {
    // Some keychains have little room for an entry.
    const grant = { ...given, tokens: { ...given.tokens, id_token: undefined } }
    this.#keep(server, { grant, problem: null })
    try {
      await (await keychainEntry(this.#home, accountOf(server))).setPassword(JSON.stringify(grant))
    } catch (error) {
      this.#keep(server, { grant, problem: messageOf(error) })
    }
  }

  async forget(server: RemoteServer): Promise<void> {
    await this.find(server)
    const wasStored = this.known(server)?.problem === null
    this.#keep(server, { grant: null, problem: this.known(server)?.problem ?? null })
    try {
      await (await keychainEntry(this.#home, accountOf(server))).deleteCredential()
    } catch (cause) {
      const message = `The system keychain refused (${messageOf(cause)}), so the tokens are still in it. Unlock it, and try again.`
      if (wasStored) throw new PleachError('RefusedError', message, { cause })
    }
  }

  async #read(server: RemoteServer): Promise<void> {
    let kept: Kept
    try {
      const text = await (await keychainEntry(this.#home, accountOf(server))).getPassword()
      kept = { grant: text ? (JSON.parse(text) as Grant) : null, problem: null }
    } catch (error) {
      kept = { grant: null, problem: messageOf(error) }
    }
    if (!this.known(server)) this.#keep(server, kept)
  }

  #keep(server: RemoteServer, kept: Kept): void {
    this.#kept.set(accountOf(server), kept)
    const { tokens, client } = kept.grant ?? {}
    for (const secret of compact([tokens?.access_token, tokens?.refresh_token, client?.client_secret]))
      this.secrets.add(secret)
  }
}
