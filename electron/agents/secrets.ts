import { escapeRegExp } from 'es-toolkit'

export const secretMask = '[key hidden by Pleach]'

/** In one pass with the longest first, since a secret may be part of another, or of the mask. */
export function maskSecrets(text: string, secrets: readonly string[]): string {
  const found = secrets.filter((secret) => secret !== '' && text.includes(secret))
  if (found.length === 0) return text
  const longestFirst = [secretMask, ...found].toSorted((one, other) => other.length - one.length)
  return text.replaceAll(new RegExp(longestFirst.map(escapeRegExp).join('|'), 'g'), secretMask)
}

/** Masks a stream, in which a key may be split between two chunks. */
export class StreamMask {
  readonly #secrets: readonly string[]
  #held = ''

  constructor(secrets: readonly string[]) {
    this.#secrets = secrets
  }

  /** Answers with what is safe to show, and holds back an ending that could be the start of a key. */
  push(chunk: string): string {
    const text = maskSecrets(this.#held + chunk, this.#secrets)
    let safe = Math.max(0, text.length - Math.max(0, ...this.#secrets.map((secret) => secret.length)))
    while (safe < text.length && !this.#secrets.some((secret) => secret.startsWith(text.slice(safe)))) safe++
    this.#held = text.slice(safe)
    return text.slice(0, safe)
  }

  flush(): string {
    const held = this.#held
    this.#held = ''
    return held
  }
}
