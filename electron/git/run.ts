import { existsSync } from 'node:fs'
import { sep } from 'node:path'
import { messageOf, PleachError } from '../../shared/errors.ts'
import { newId } from '../system/ids.ts'
import { ownTurn } from '../system/own-turn.ts'
import { present } from '../system/present.ts'
import { withWindowsDefaults } from '../system/windows.ts'
import { guard, placeOf, untrustedOf } from './guard.ts'
import { ownPrograms, type OwnProgram } from './own-programs.ts'
import { spawner } from './spawner/client.ts'
import { usualVariables } from './usual-variables.ts'

export interface GitOptions {
  /** The exit codes that are answers; any other throws. By default only 0. */
  readonly expect?: readonly number[]
  readonly input?: string | Uint8Array
  /** Laid over the host's environment and the login shell's. Pass a caller's through `withoutGitLocation` first. */
  readonly env?: Readonly<Record<string, string | undefined>>
  readonly hooks?: boolean
  readonly timeoutMs?: number
  readonly signal?: AbortSignal
  /** It takes only the processor time that nothing else wants. */
  readonly idly?: boolean
}

export interface GitResult {
  readonly exitCode: number
  readonly stdout: string
  readonly stderr: string
  /** Standard output, undecoded. */
  readonly bytes: Buffer
}

const locationVariables = new Set([
  'GIT_ALTERNATE_OBJECT_DIRECTORIES',
  'GIT_COMMON_DIR',
  'GIT_CONFIG',
  'GIT_DIR',
  'GIT_GRAFT_FILE',
  'GIT_IMPLICIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_NAMESPACE',
  'GIT_OBJECT_DIRECTORY',
  'GIT_PREFIX',
  'GIT_QUARANTINE_PATH',
  'GIT_SHALLOW_FILE',
  'GIT_WORK_TREE',
])

const hookEvents =
  'reference-transaction post-index-change post-checkout post-merge pre-merge-commit prepare-commit-msg commit-msg pre-auto-gc'
// Even `update-ref` and `read-tree` run hooks, and core.fsmonitor may name one more.
// A hook that is set up in the configuration ignores core.hooksPath.
const withoutHooks = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  ...hookEvents.split(' ').map((event) => `hook.${event}.enabled=false`),
].flatMap((setting) => ['-c', setting])

const ownFolders = new Set<string>()

/** Waives git's ownership check, call by call, for a checkout that Pleach itself made. */
export function vouchFor(directory: string): void {
  ownFolders.add(directory)
}

/** `env` without the variables that point git at another repository, such as those that a hook inherits. */
export function withoutGitLocation(env: Readonly<Record<string, string | undefined>>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter(
      (entry): entry is [string, string] => entry[1] !== undefined && !locationVariables.has(entry[0]),
    ),
  )
}

/** `env`, with every way closed by which git, ssh or a credential manager could open a prompt. */
export function withoutPrompts(env: Readonly<Record<string, string>>): Record<string, string> {
  return { ...env, GIT_ASKPASS: '', SSH_ASKPASS_REQUIRE: 'never', GCM_INTERACTIVE: 'never' }
}

function vouching(cwd: string): string[] {
  const own = ownFolders.values().find((folder) => (cwd + sep).startsWith(folder + sep))
  return own ? ['-c', `safe.directory=${own.replaceAll(sep, '/')}`] : []
}

/** The hooks, filters and other programs that git would run from a checkout's own files. */
export async function ownProgramsIn(checkout: string, env: GitOptions['env']): Promise<OwnProgram[]> {
  const place = placeOf(checkout, withoutGitLocation({ ...(await usualVariables()), ...env }), vouching(checkout))
  return ownPrograms(place, { hooks: true })
}

/** Those of them that Pleach's git leaves out, since the user has not trusted them as they are now. */
export async function withheldIn(checkout: string, env: GitOptions['env']): Promise<OwnProgram[]> {
  return untrustedOf(await ownProgramsIn(checkout, env), checkout)
}

/** The one way that Pleach runs git. It never prompts, and runs no hooks unless asked to, nor any that wait for trust. */
export async function git(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  const { expect = [0], hooks = false, input, timeoutMs, idly } = options
  options.signal?.throwIfAborted()
  const flags = [...(hooks ? [] : withoutHooks), ...vouching(cwd)]
  const failure = (cause: string): PleachError =>
    new PleachError('GitError', `git ${args.slice(0, 8).join(' ')} failed in ${cwd}: ${cause}`)
  // Some of git's messages are read here; a user's hooks keep the user's locale.
  const quiet = { GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', ...(!hooks && { LC_ALL: 'C' }) }
  const env = withWindowsDefaults({ ...withoutGitLocation(await usualVariables()), ...options.env, ...quiet })
  await ownTurn()
  const guarded = await guard(cwd, args, env, { hooks, flags: vouching(cwd) }).catch((error: unknown) =>
    Promise.reject(failure(messageOf(error))),
  )
  options.signal?.throwIfAborted()
  const signals = present(options.signal, timeoutMs ? AbortSignal.timeout(timeoutMs) : null)
  const id = signals.length > 0 ? newId() : undefined

  // Hundreds of calls start sixteen agents. The user's hooks run as they would in a terminal.
  const priority = idly ? 'lowest' : hooks ? undefined : 'low'
  const { run, stop } = spawner()
  const running = run({ ...guarded, args: [...flags, ...guarded.args], cwd, input, id, priority })
  const cutShort = Promise.withResolvers<never>()
  const end = (): void => void stop(id ?? '').catch(cutShort.reject)
  for (const signal of signals) signal.addEventListener('abort', end)
  const { exitCode, output, stderr, ...ended } = await Promise.race([running, cutShort.promise])
    .catch((error: unknown) => Promise.reject(failure(messageOf(error))))
    .finally(() => signals.forEach((signal) => signal.removeEventListener('abort', end)))

  await ownTurn()
  if (options.signal?.aborted) throw failure('it was stopped.')
  if (signals.at(-1)?.aborted) throw failure(`it did not end within ${(timeoutMs ?? 0) / 1000} seconds.`)
  if (ended.failure === 'ENOENT')
    throw failure(existsSync(cwd) ? `${guarded.program} cannot be started.` : 'the folder does not exist.')
  if (exitCode === null) throw failure(`it was ended by ${ended.failure}.`)
  const bytes = Buffer.from(output.buffer, output.byteOffset, output.byteLength)
  if (!expect.includes(exitCode))
    throw failure(stderr.trim() || bytes.subarray(-2000).toString().trim() || `exit status ${exitCode}.`)
  return {
    exitCode,
    stderr,
    bytes,
    get stdout() {
      return bytes.toString()
    },
  }
}

/** Runs git on a repository's own folder, which `safe.bareRepository` may forbid git to discover. */
export function gitOn(repository: string, args: readonly string[], options?: GitOptions): Promise<GitResult> {
  return git(repository, ['--git-dir=.', ...args], options)
}
