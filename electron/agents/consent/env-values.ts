import { readFileSync } from 'node:fs'
import { attempt } from 'es-toolkit'
import { decode } from '../../system/encoding.ts'
import { isOutOfReach, unless } from '../../system/error-codes.ts'
import { statsBehind } from '../../system/stats.ts'

const largestFile = 1_000_000

/** A line that is commented out often holds a key that still works. */
const assignment =
  /^[ \t]*(?:#+[ \t]*)?(?:export[ \t]+)?(([\w.-]+)(?:[ \t]*=|:[ \t])[ \t]*(?:"((?:[^"\\]|\\[^])*)"|'([^']*)'|`([^`]*)`|(.*?)(?=[ \t]+#|[ \t]*$)))/gm
const secretName =
  /secret|token|pass|pwd|credential|private|salt|signature|cookie|webhook|(^|_)(auth|pin|dsn)$|key(?!board|word)/i
const settingName =
  /(^|_)(env|mode|name|title|level|host|hostname|domain|port|region|zone|locale|model|version|driver|path|dir|file|bucket|user|username|email|timeout|ttl|length|limit|enabled)$/i
const trivial = /^(true|false|yes|no|on|off|null|none|\d{0,3}|\$\{?\w+\}?|\$\(.*\))$/i
/** A word, a number, a path, a host, or a URL with nothing in it to keep. */
const harmless =
  /^([A-Z]?[a-z]{1,14}|[\d.:]{1,10}|(\.{1,2}|~)?(\/[a-z_.-]+)+\/?|(\w+:\/\/)?(localhost|[\d.]+|[a-z\d-]+(\.[a-z\d-]+)*\.[a-z]{2,12})(:\d+)?(\/[a-z_-]{0,16}\d?)*)$/

/** The text of an env file; empty if it is none that a program could load. */
export function readEnvFile(path: string): string {
  const stats = statsBehind(path)
  if (!stats?.isFile() || stats.size > largestFile) return ''
  const bytes = unless(isOutOfReach, () => readFileSync(path)) ?? Buffer.of()
  return attempt(() => decode(bytes, path).text)[1] ?? bytes.toString()
}

/** What to mask of secret files. A value that one of the `shared` files has too, such as an example, is no secret. */
export function secretsIn(texts: readonly string[], shared: readonly string[]): string[] {
  const known = new Set(shared.flatMap(assignmentsIn).map(({ value }) => value))
  const secrets = texts.flatMap(assignmentsIn).flatMap(({ written, name, value }) => {
    if (known.has(value) || trivial.test(value)) return []
    const password = /:\/\/[^/:@\s]*:([^/@\s]+)@/.exec(value)?.[1]
    const isNamedSecret = secretName.test(name) && !settingName.test(name)
    if (password !== undefined) return [value, ...(isDistinct(password) ? [password] : [])]
    // A short or common value is masked only beside its name, or it would be all over the code.
    if (isNamedSecret) return isDistinct(value) ? piecesOf(value) : [written]
    const looksRandom = /\d/.test(value) && /^[a-z\d]{8,}$/i.test(value)
    return !settingName.test(name) && !harmless.test(value) && (value.length >= 12 || looksRandom)
      ? piecesOf(value)
      : []
  })
  return [...new Set(secrets)]
}

function assignmentsIn(text: string): { written: string; name: string; value: string }[] {
  return Array.from(text.replaceAll('\r\n', '\n').matchAll(assignment))
    .filter(([line, , name = '']) => !line.includes('#') || /^\s*[^#\s]/.test(line) || name === name.toUpperCase())
    .map(([, written = '', name = '', ...values]) => ({ written, name, value: values.find(Boolean) ?? '' }))
}

function isDistinct(value: string): boolean {
  return value.length >= 6 && !/^([A-Z]?[a-z]{1,11}|\d{1,7})$/.test(value)
}

/** As it is written and as a program sees it. A key of many lines is also shown line by line. */
function piecesOf(value: string): string[] {
  const lines = value.split(/\n|\\n/).filter((line) => line.length >= 12 && !line.startsWith('-----'))
  return [value, value.replaceAll(/\\(["\\$])/g, '$1'), ...lines]
}
