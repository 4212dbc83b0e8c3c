import { join } from 'node:path'
import { chunk } from 'es-toolkit'
import { git, withoutGitLocation } from '../../git/run.ts'
import type { Variables } from '../../system/environment.ts'
import { configHome, expandHome } from '../../system/user-home.ts'
import { gitConfigText, type GitSetting, holdsGitCredential, portableGitSettings } from '../git-settings.ts'
import { filesAmong } from '../tools/read.ts'

const namesPath = /^(core\.(excludesfile|attributesfile|hookspath)|commit\.template|http\.(.*\.)?sslca(info|path))$/

export interface GitCopy {
  readonly text: string
  /** The originals that hold credentials. */
  readonly secret: string[]
  /** The files that the settings name. */
  readonly named: string[]
}

/** The user's git settings as they apply in `root`, with their includes and without credentials. */
export async function gitCopy(env: Variables, home: string, root: string): Promise<GitCopy> {
  const list = ['config', '--list', '--includes', '--show-scope', '--show-origin', '-z']
  const { stdout } = await git(root, list, { env: withoutGitLocation(env), timeoutMs: 10_000 })
  const entries = chunk(stdout.split('\0'), 3).flatMap(([scope, origin = '', entry = '']) => {
    const [, key = '', value = null] = /^([^\n]*)(?:\n(.*))?$/s.exec(entry) ?? []
    const setting: GitSetting = [key, value !== null && namesPath.test(key) ? expandHome(value, home) : value]
    return scope === 'system' || scope === 'global' ? [{ scope, file: origin.replace(/^file:/, ''), setting }] : []
  })
  const secret = entries.filter(({ setting }) => holdsGitCredential(setting)).map(({ file }) => file)
  // Git would look for these two under the stand-in.
  const usual = Object.entries({ excludesfile: 'ignore', attributesfile: 'attributes' })
    .map(([key, name]) => [`core.${key}`, join(configHome(env, home), 'git', name)] as const)
    .filter(([key, path]) => filesAmong([path]).length > 0 && !entries.some(({ setting }) => setting[0] === key))
  const copied = entries.filter(({ scope, file }) => scope === 'global' || secret.includes(file))
  const settings = portableGitSettings([...usual, ...copied.map(({ setting }) => setting)])
  // A file that a command could have written must not choose what the sandbox sees.
  const trusted = entries.filter(({ file }) => filesAmong([file], root).length > 0).map(({ setting }) => setting)
  const named = [...usual, ...trusted].flatMap(([key, value]) => (value && namesPath.test(key) ? [value] : []))
  return { text: gitConfigText(settings), secret, named }
}
