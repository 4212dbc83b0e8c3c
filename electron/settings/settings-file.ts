import { existsSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { messageOf, PleachError } from '../../shared/errors.ts'
import { Settings } from '../../shared/settings.ts'
import { withValue } from './edit.ts'
import { parseFile, parseJson } from './parse.ts'
import { unusableValues } from './unusable.ts'

const byteOrderMark = '\uFEFF'
const keepEverything = { keepDays: 1e5, trashDays: 1e5, storeGigabytes: 1e6, trashGigabytes: 1e6 }

export interface SettingsState {
  /** While the file has a mistake, the last good settings that this host read. */
  readonly settings: Settings
  readonly problem: string | null
}

/** The user's `settings.json`. It is theirs to edit, so Pleach changes one value at a time and never a broken file. */
export class SettingsFile {
  readonly path: string
  readonly #onChange: () => void
  #stamp = 'absent'
  #text = ''
  #state: SettingsState = { settings: Settings.parse({}), problem: null }

  constructor(path: string, onChange: () => void) {
    this.path = path
    this.#onChange = onChange
  }

  /** Costs one `stat` unless the file changed, so a command that follows an edit always sees it. */
  read(): SettingsState {
    const previous = this.#state
    try {
      const stat = statSync(this.path, { throwIfNoEntry: false })
      const stamp = stat ? `${stat.ino} ${stat.size} ${stat.mtimeMs} ${stat.ctimeMs}` : 'absent'
      if (stamp === this.#stamp) return previous
      this.#stamp = stamp
      this.#state = this.#load(stat ? readFileSync(this.path) : Buffer.alloc(0))
    } catch (error) {
      // The cause may pass with no change to the file, as when another program holds it on Windows.
      this.#stamp = 'unread'
      const problem = `Cannot read ${this.path}: ${messageOf(error)}`
      if (problem === previous.problem) return previous
      this.#state = { ...previous, problem }
    }
    this.#onChange()
    return this.#state
  }

  /** What the host works with. Nothing expires while the file is broken: its limits may be longer than the defaults. */
  inForce(): Settings {
    const { settings, problem } = this.read()
    return problem ? { ...settings, limits: { ...settings.limits, ...keepEverything } } : settings
  }

  /** Changes one value, or with `undefined` removes it. Comments, line ends and a byte order mark stay. */
  set(path: readonly string[], value: unknown): Settings {
    const name = path.join('.')
    const { problem, settings } = this.read()
    if (problem) throw new PleachError('SettingsError', `Cannot change ${name} until the file is fixed. ${problem}`)

    const mark = this.#text.startsWith(byteOrderMark) ? byteOrderMark : ''
    const text = this.#text.slice(mark.length)
    const edited = withValue(text, path, value)
    if (edited === text) return settings
    const parsed = parseJson(edited, Settings)
    const known = new Set(unusableValues(settings))
    const cause =
      'mistake' in parsed
        ? parsed.mistake.text.replace(`${name}: `, '')
        : unusableValues(parsed.value).find((each) => !known.has(each))
    if (cause) throw new PleachError('SettingsError', `Cannot change ${name}: ${cause}.`)

    // Through a link, which is how people keep settings among their dotfiles.
    const target = existsSync(this.path) ? realpathSync(this.path) : this.path
    const mode = statSync(target, { throwIfNoEntry: false })?.mode ?? 0o600
    writeFileSync(`${target}.new`, mark + edited, { mode, flush: true })
    renameSync(`${target}.new`, target)
    return this.read().settings
  }

  #load(bytes: Buffer): SettingsState {
    const parsed = parseFile(this.path, bytes, Settings)
    if ('problem' in parsed) return { ...this.#state, problem: parsed.problem }
    this.#text = bytes.toString()
    return { settings: parsed.value, problem: null }
  }
}
