const secretWord =
  /(token|secrets?|passw(or)?d|passphrase|credentials?|(api|access|secret|private)keys?)$|^(key|keyfile|pass|pat|auth|authorization|jwt|dsn|cookies?|webhook|otp)$/

const secretShapes = [
  /-----BEGIN [A-Z ]*PRIVATE KEY/,
  /(?<![\w/.-])(sk-[\w-]{20}|[sr]k_(live|test)_\w{16}|gh[opsur]_\w{20}|github_pat_|glpat-|xox[a-z]-|AIza[\w-]{30}|A[KS]IA[A-Z\d]{16}|(npm|hf)_[A-Za-z\d]{30}|pypi-Ag|eyJ[\w-]+\.eyJ)/,
  /\bauthorization: |\bbearer [\w.~+/-]{8}/i,
  /(token|secret|passw(or)?d|(api|access|account)[_-]?key|[?&;](sig|key|pwd))=/i,
]

/** Whether a variable or a setting is named as a credential is, in any of the usual cases: `NPM_TOKEN`, `_authToken`. */
export function isSecretName(name: string): boolean {
  const words = name
    .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
    .toLowerCase()
    .split(/[^a-z]+/)
  return words.some((word) => secretWord.test(word)) || /._pwd$/i.test(name)
}

/** `text` without the logins in its URLs, or null if it is a credential or holds one in some other way. */
export function withoutCredentials(text: string): string | null {
  const bare = text
    // Over HTTP a user's name alone is often a token. Elsewhere, as in ssh://git@, it is only a name.
    .replace(/(?<=https?:\/\/)[^\s/]*@|(?<=:\/\/)[^\s/:]*:[^\s/]*@/gi, '')
    // Conda's form of a token.
    .replace(/(?<=https?:\/\/[^\s/]+)\/t\/[^\s/]+/gi, '')
  return secretShapes.some((shape) => shape.test(bare)) ? null : bare
}
