import { setTimeout as sleep } from 'node:timers/promises'
import type { AsyncEntry } from '@napi-rs/keyring'
import { messageOf, PleachError } from '../../../shared/errors.ts'
import { Provider } from '../../../shared/settings.ts'
import { providers, type Environment } from './catalog.ts'
import { shortestKey } from './key-variables.ts'

export interface Key {
  readonly value: string
  readonly source: 'environment' | 'keychain' | 'memory'
}

const keychainPatienceMs = 1000

/** Providers' keys: the caller's environment first, then the system keychain, or this host's memory without one. */
export class Keys {
  readonly #home: string
  readonly #stored = new Map<Provider, Key>()
  #keychain: Promise<string | null> | undefined

  constructor(home: string) {
    this.#home = home
  }

  /** Reads the keychain once, and answers with the reason when it is missing or stays locked. */
  keychainProblem(): Promise<string | null> {
    return (this.#keychain ??= this.#readKeychain().then(() => null, messageOf))
  }

  async find(provider: Provider, env: Environment): Promise<Key | null> {
    const given = providers[provider].keyVariables.map((name) => env[name]?.trim()).find(Boolean)
    if (given) return { value: given, source: 'environment' }
    await this.keychainProblem()
    return this.#stored.get(provider) ?? null
  }

  async set(provider: Provider, key: string | null): Promise<void> {
    // One that was locked at first may be open by now, and would bring its old key back at the next start.
    if ((await this.keychainProblem()) !== null) this.#keychain = undefined
    const source = (await this.keychainProblem()) === null ? 'keychain' : 'memory'
    try {
      const entry = source === 'keychain' ? await keychainEntry(this.#home, provider) : null
      await (key === null ? entry?.deleteCredential() : entry?.setPassword(key))
    } catch (cause) {
      if (key !== null) this.#stored.set(provider, { value: key, source: 'memory' })
      const outcome = key === null ? 'the key is still in it' : 'the key lasts only until Pleach quits'
      const message = `The system keychain refused (${messageOf(cause)}), so ${outcome}. Unlock or set up the keychain, and try again.`
      throw new PleachError('RefusedError', message, { cause })
    }
    if (key === null) this.#stored.delete(provider)
    else this.#stored.set(provider, { value: key, source })
  }

  /** Every key that is stored or that `env` names. */
  async secrets(env: Environment): Promise<string[]> {
    // A turn that needs no key must not wait for someone to unlock the keychain.
    await Promise.race([this.keychainProblem(), sleep(keychainPatienceMs, null, { ref: false })])
    const stored = [...this.#stored.values()].map(({ value }) => value)
    const given = Object.values(providers).flatMap(({ keyVariables }) => keyVariables.map((name) => env[name] ?? ''))
    return [...stored, ...given].map((key) => key.trim()).filter((key) => key.length >= shortestKey)
  }

  async #readKeychain(): Promise<void> {
    for (const provider of Provider.options) {
      const key = await (await keychainEntry(this.#home, provider)).getPassword()
      if (key && !this.#stored.has(provider)) this.#stored.set(provider, { value: key, source: 'keychain' })
    }
  }
}

/** Each data folder has its own entries. Linux's kernel keyring is ruled out because it forgets them at a restart. */
export async function keychainEntry(home: string, name: string): Promise<AsyncEntry> {
  const keyring = await import('@napi-rs/keyring')
  return new keyring.AsyncEntry('Pleach', `${name} ${home}`, { linux: { store: 'secret-service' } })
}
