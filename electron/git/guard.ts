import { delimiter } from 'node:path'
import { isAmong } from '../../shared/projects.ts'
import { checkoutAround } from '../system/checkout-around.ts'
import { settingsIn } from './configuration.ts'
import { ownPrograms, type GitPlace, type OwnProgram } from './own-programs.ts'
import { gitOnPath, pathName, splitPath, trustedIn, withOuterPath, type GitEnvironment } from './project-folders.ts'
import { spawner } from './spawner/client.ts'

/** These start no other program, whatever is configured. */
const inert =
  /^(rev-parse|rev-list|config|for-each-ref|show-ref|merge-base|ls-tree|check-ignore|check-attr|init|mktree|pack-objects)$/

export interface Guarded {
  readonly program: string
  readonly args: readonly string[]
  readonly env: GitEnvironment
}

/** How to start git so that it runs nothing from a project's files that the user has not trusted. */
export async function guard(
  cwd: string,
  args: readonly string[],
  env: GitEnvironment,
  { hooks, flags }: { hooks: boolean; flags: readonly string[] },
): Promise<Guarded> {
  const place = placeOf(cwd, env, flags)
  const verb = args.findIndex((word, index) => !word.startsWith('-') && !/^-[cC]$/.test(args[index - 1] ?? ''))
  const isInert = inert.test(args[verb] ?? 'config')
  const settings = isInert ? [] : await settingsIn(place.folder, env, place.ask)
  const programs = await ownPrograms(place, { hooks: hooks && !isInert }, settings)
  // A parallel checkout would start a filter before it has written the filter's script.
  const hasFilter = programs.some(({ setting }) => setting.startsWith('filter.'))
  const ordered = hasFilter ? args.toSpliced(verb, 0, '-c', 'checkout.workers=1') : args
  const off = Object.assign({}, ...untrustedOf(programs, cwd).map((program) => program.off)) as Record<string, string>
  // Git 2.54 runs the hooks of its configuration, and cannot yet turn them off by their event.
  for (const { name } of hooks ? [] : settings)
    if (/^hook\..+\.event$/s.test(name)) off[name.replace(/event$/, 'enabled')] = 'false'
  const outerEnv = withOuterPath(env, cwd)
  const program = gitOnPath(outerEnv)
  if (outerEnv === env || !trustedIn(cwd)) return { program, args: ordered, env: withSettings(outerEnv, off) }

  // A trusted project's hooks expect its tools first, and its filters need them only where the system has none.
  const { inner, outer } = splitPath(env, place.checkout)
  const trustedEnv = hooks ? env : { ...env, [pathName(env)]: [...outer, ...inner].join(delimiter) }
  return { program, args: ordered, env: withSettings(trustedEnv, off) }
}

/** `flags` go before each of git's verbs. */
export function placeOf(cwd: string, env: GitEnvironment, flags: readonly string[]): GitPlace {
  const checkout = checkoutAround(cwd)
  const folder = checkout ?? cwd
  const ask: GitPlace['ask'] = async (args) => {
    const all = [...flags, ...(checkout ? [] : ['--git-dir=.']), ...args]
    const outerEnv = withOuterPath(env, cwd)
    const call = { program: gitOnPath(outerEnv), args: all, cwd: folder, env: outerEnv }
    const { exitCode, output } = await spawner().run(call)
    return exitCode === 0 ? Buffer.from(output) : null
  }
  return { checkout, folder, env, ask }
}

export function untrustedOf(programs: readonly OwnProgram[], folder: string): OwnProgram[] {
  if (programs.length === 0) return []
  const trusted = trustedIn(folder) ?? []
  return programs.filter(({ texts }) => !texts.every((text) => isAmong(trusted, text)))
}

/** Through the environment, because `-c` cannot set a name that holds `=`. */
function withSettings(env: GitEnvironment, settings: Readonly<Record<string, string>>): GitEnvironment {
  const first = Number(env.GIT_CONFIG_COUNT ?? 0)
  const added = Object.entries(settings).flatMap(([name, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, name],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
    ['GIT_CONFIG_COUNT', String(first + index + 1)],
  ])
  return added.length === 0 ? env : { ...env, ...Object.fromEntries(added) }
}
