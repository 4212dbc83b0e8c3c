import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { sep } from 'node:path'
import { messageOf, PleachError } from '../../shared/errors.ts'
import { failedWith } from '../system/error-codes.ts'

export interface GitOptions {
  /** The exit codes that are answers; any other throws. By default only 0. */
  readonly expect?: readonly number[]
  readonly input?: string | Uint8Array
  /** Laid over the host's own environment. Pass a caller's through `withoutGitLocation` first. */
  readonly env?: Readonly<Record<string, string | undefined>>
  readonly hooks?: boolean
  readonly timeoutMs?: number
  readonly signal?: AbortSignal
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

// Even `update-ref` and `read-tree` run hooks, and core.fsmonitor may name one more.
const withoutHooks = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false']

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

/** The one way that Pleach runs git. It never prompts, and runs no hooks unless asked to. */
export function git(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  const { expect = [0], hooks = false, timeoutMs, signal } = options
  const own = ownFolders.values().find((folder) => (cwd + sep).startsWith(folder + sep))
  const flags = [...(hooks ? [] : withoutHooks), ...(own ? ['-c', `safe.directory=${own.replaceAll(sep, '/')}`] : [])]
  // A session of its own can be ended whole, and leaves ssh no terminal to prompt on.
  const detached = process.platform !== 'win32' && (timeoutMs !== undefined || signal !== undefined)
  const failure = (cause: string): PleachError =>
    new PleachError('GitError', `git ${args.slice(0, 8).join(' ')} failed in ${cwd}: ${cause}`)

  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const child = spawn('git', [...flags, ...args], {
      cwd,
      detached,
      windowsHide: true,
      env: {
        ...withoutGitLocation(process.env),
        ...options.env,
        GIT_TERMINAL_PROMPT: '0',
        GIT_OPTIONAL_LOCKS: '0',
        // Some of git's messages are read here; a user's hooks keep the user's locale.
        ...(hooks ? {} : { LC_ALL: 'C' }),
      },
    })
    const output: Buffer[] = []
    const errors: Buffer[] = []
    let cutShort: string | undefined

    const end = (cause: string): void => {
      cutShort = cause
      if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
        try {
          process.kill(detached ? -child.pid : child.pid)
        } catch (error) {
          // It has just ended. macOS says EPERM of a group that holds only such processes.
          if (!failedWith(error, 'ESRCH', 'EPERM')) reject(failure(`it could not be stopped. ${messageOf(error)}`))
        }
      }
      child.stdout.destroy()
      child.stderr.destroy()
    }
    const abort = (): void => end('it was stopped.')
    const timer = timeoutMs && setTimeout(() => end(`it did not end within ${timeoutMs / 1000} seconds.`), timeoutMs)
    signal?.addEventListener('abort', abort)

    child.stdout.on('data', (chunk: Buffer) => output.push(chunk))
    child.stderr.on('data', (chunk: Buffer) => errors.push(chunk))
    // Git may exit before it has read its input; the exit code says why.
    child.stdin.on('error', () => {}).end(options.input)
    child.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') reject(failure(error.message))
      else if (existsSync(cwd)) reject(failure('git is not on the PATH. Install git 2.38 or later.'))
      else reject(failure('the folder does not exist.'))
    })
    child.on('close', (exitCode, killedBy) => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
      const bytes = Buffer.concat(output)
      const stderr = Buffer.concat(errors).toString()
      if (cutShort) return reject(failure(cutShort))
      if (exitCode === null) return reject(failure(`it was ended by ${killedBy}.`))
      if (!expect.includes(exitCode)) {
        return reject(failure(stderr.trim() || bytes.subarray(-2000).toString().trim() || `exit status ${exitCode}.`))
      }
      resolve({
        exitCode,
        stderr,
        bytes,
        get stdout() {
          return bytes.toString()
        },
      })
    })
  })
}

/** Runs git on a repository's own folder, which `safe.bareRepository` may forbid git to discover. */
export function gitOn(repository: string, args: readonly string[], options?: GitOptions): Promise<GitResult> {
  return git(repository, ['--git-dir=.', ...args], options)
}
