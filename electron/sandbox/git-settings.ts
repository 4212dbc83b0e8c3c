import { isSecretName, withoutCredentials } from './credentials.ts'

/** A key as `git config --list` spells it. A null value is a key that stands alone, and means true. */
export type GitSetting = readonly [key: string, value: string | null]

/** What needs the user's keys, services or files, and so cannot work in a sandbox. */
const outsideOnly =
  /^(credential|gpg|sendemail|imap|include|includeif|maintenance)\.|\.(gpgsign|forcesignannotated|signingkey|showsignature|proxy|cookiefile|sslcert|sslkey|askpass|sshcommand|fsmonitor|templatedir)$|^url\.(ssh:|[^/]+@).*\.(push)?insteadof$/i

export function holdsGitCredential([key, value]: GitSetting): boolean {
  const name = key.slice(key.lastIndexOf('.') + 1)
  if (isSecretName(name) || /^extraheader$|pass$/i.test(name)) return true
  return [key, value ?? ''].some((text) => withoutCredentials(text) !== text)
}

/** The settings of identity and behaviour among these. */
export function portableGitSettings(settings: readonly GitSetting[]): GitSetting[] {
  return settings.filter((setting) => !outsideOnly.test(setting[0]) && !holdsGitCredential(setting))
}

export function gitConfigText(settings: readonly GitSetting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`
  const lines = settings.map(([key, value]) => {
    const [section, ...subsection] = key.split('.')
    const name = subsection.pop()
    const heading = subsection.length > 0 ? `${section} ${quoted(subsection.join('.'))}` : section
    return `[${heading}]\n\t${name}${value === null ? '' : ` = ${quoted(value)}`}\n`
  })
  return lines.join('')
}
