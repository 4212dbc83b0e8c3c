import assert from 'node:assert/strict'
import { once } from 'node:events'
import { chmod, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { execa, type ResultPromise } from 'execa'
import type { Address } from '../../electron/client/address.ts'
import { apiOver } from '../../electron/client/connection.ts'
import { connectOverHttp } from '../../electron/client/http.ts'
import { entryPoint } from '../../electron/system/entry-points.ts'
import type { TurnResult } from '../../shared/sessions.ts'
import { Scratch } from '../support/scratch.ts'

/** The values of `PLEACH_CRASH_AT`, in their order. */
export const crashSteps = ['saved', 'journaled', 'written', 'recorded'] as const
export type CrashStep = (typeof crashSteps)[number]

/** Lets a test set `PLEACH_CRASH_AT` in a host that runs, which saves starting another. */
const takesVariables = `data:text/javascript,
  process.on('message', (env) => process.send(Object.assign(process.env, env) && 'set')).channel?.unref()`

interface StartOptions {
  readonly env?: Record<string, string>
  /** A command that becomes the host's, by `exec`, once it has set its limits. */
  readonly through?: readonly string[]
}

/** A scratch project whose host is a process of its own, which may be killed. */
export class KillableProject extends Scratch {
  #process: ResultPromise | null = null
  #address: Address | null = null
  /** The command line that serves it. */
  cli = entryPoint('cli')

  readonly api = apiOver(async (call) => {
    if (!this.#address) throw new Error('The host is not running.')
    return connectOverHttp(this.#address)(call)
  })

  get pid(): number {
    return this.#address!.pid
  }

  /** Stops any running host, and resolves once a new one has recovered and listens. */
  async start({ env, through = [] }: StartOptions = {}): Promise<void> {
    await this.end('SIGTERM')
    // As a background host, it loads no agent ahead.
    const serve = [process.execPath, '--import', takesVariables, this.cli, 'serve', '--json', '--idle', '3600']
    const [program = '', ...args] = [...through, ...serve]
    const options = { env: { ...this.env, ...env }, extendEnv: false, cwd: this.root, reject: false, ipc: true }
    const host = execa(program, args, options)
    this.#process = host
    const output = await new Promise<string>((resolve) => {
      host.stdout.once('data', (bytes: Buffer) => resolve(bytes.toString()))
      void host.then(({ message }) => resolve(message ?? ''))
    })
    if (!output.includes('"token"')) throw new Error(`The host did not start: ${output}`)
    this.#address = { ...(JSON.parse(output) as Address), pid: host.pid! }
  }

  /** Signals the host alone, not its children. Answers with the signal that ended it, if one did. */
  async end(signal?: 'SIGKILL' | 'SIGTERM'): Promise<string | null> {
    const host = this.#process
    if (!host) return null
    const child = host.nodeChildProcess
    // Its exit, and not the end of its output, which its orphans may hold open.
    const exited = new Promise((resolve) => child.once('exit', resolve))
    if (signal) child.kill(signal)
    if (child.exitCode === null && child.signalCode === null) await exited
    this.#process = this.#address = null
    return child.signalCode
  }

  /** Runs `action` on the running host, which is killed at a step of its journal. */
  async killAtStep(step: CrashStep, action: () => Promise<unknown>): Promise<void> {
    const host = this.#process!.nodeChildProcess
    host.send({ PLEACH_CRASH_AT: step })
    await once(host, 'message')
    await this.#dieOf(action)
  }

  /** Runs `action` on a new host that is killed as it starts a git command with these words. */
  async killAtGit(words: string, action: () => Promise<unknown>): Promise<void> {
    const [folder, armed] = [join(this.root, 'deadly'), join(this.root, 'deadly/armed')]
    const kill = `case "$*" in *'${words}'*) [ -e '${armed}' ] && { kill -9 $(cat '${armed}'); exit 1; };; esac`
    await this.write(join(folder, 'git'), `#!/bin/sh\n${kill}\nPATH=\${PATH#*:} exec git "$@"\n`)
    await chmod(join(folder, 'git'), 0o755)
    const { PATH = '' } = this.env
    // Some of git's runs get the caller's environment, and not the host's.
    this.env.PATH = `${folder}:${PATH}`
    await this.start()
    await this.write(armed, String(this.pid))
    await this.#dieOf(action)
    this.env.PATH = PATH
    await rm(folder, { recursive: true })
  }

  async #dieOf(action: () => Promise<unknown>): Promise<void> {
    await assert.rejects(action, { code: 'HostError' })
    assert.equal(await this.end(), 'SIGKILL')
  }

  locate(): ReturnType<KillableProject['api']['sessions']['locate']> {
    return this.api.sessions.locate({ directory: this.directory })
  }

  /** Starts a turn on the main branch, and answers with its id. */
  async send(prompt: string): Promise<string> {
    const branchId = (await this.locate()).branch.id
    return (await this.api.turns.send({ branchId, prompt, approve: 'all', env: this.env })).id
  }

  async exec(line: string): Promise<TurnResult> {
    return this.api.turns.wait({ id: await this.send(`!${line}`) })
  }
}
