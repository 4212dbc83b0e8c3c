import { realpathSync, statSync } from 'node:fs'
import path from 'node:path'
import type { Command } from 'commander'
import type { Api } from '../../shared/contract/index.ts'
import type { Opened } from '../../shared/contract/projects.ts'
import { PleachError, type ErrorCode } from '../../shared/errors.ts'
import type { Route } from '../../shared/machines.ts'
import { apiOver } from '../client/connection.ts'
import { definedVariables } from '../system/environment.ts'
import { connect } from './connect.ts'
import { lines, messageLines } from './format.ts'
import type { Remote } from './remote.ts'
import { plainText, toJson } from '../system/plain-text.ts'

export const exitStatus = { done: 0, failed: 1, usage: 2, conflict: 3 } as const

export type Located = Awaited<ReturnType<Api['sessions']['locate']>>

/** One run of the command line: where it acts, the host that it calls, and all that it prints. */
export class Invocation {
  readonly #local = connect(process.env)
  #remote: Remote | null = null
  readonly api: Api = apiOver((call) => (this.#remote?.connection ?? this.#local)(call))
  readonly env: Record<string, string> = definedVariables(process.env)
  readonly json: boolean
  /** What follows `--`, or null without one. */
  readonly afterDashes: readonly string[] | null
  readonly #program: Command
  status: number = exitStatus.done

  constructor(program: Command, args: readonly string[]) {
    const dashes = args.indexOf('--')
    // Read here, so that it also holds for arguments that fail to parse.
    this.json = (dashes < 0 ? args : args.slice(0, dashes)).includes('--json')
    this.afterDashes = dashes < 0 ? null : args.slice(dashes + 1)
    this.#program = program
  }

  get sessionId(): string | undefined {
    return this.#program.getOptionValue('session')
  }

  /** The way to the other machine, if one is named. */
  get route(): Route | null {
    const { ssh, via, sendEnv = [] } = this.#program.opts<{ ssh?: string; via?: string; sendEnv?: string[] }>()
    if (ssh !== undefined) return { kind: 'ssh', target: ssh, sendEnv }
    return via === undefined ? null : { kind: 'via', target: via, sendEnv, from: process.cwd() }
  }

  /** How paths are written on the machine that it acts on. */
  get path(): typeof path {
    return this.#remote?.path ?? path
  }

  /** From now on, calls and folders are those of the other machine. */
  async connect(route: Route): Promise<void> {
    const { connectRemote } = await import('./remote.ts')
    const { C: directory = '.', install = false } = this.#program.opts<{ C?: string; install?: boolean }>()
    this.#remote = await connectRemote(route, { directory, install, note: (text) => this.note(text) })
  }

  async disconnect(): Promise<void> {
    await this.#remote?.close()
  }

  get directory(): string {
    if (this.#remote) return this.#remote.directory
    const named: string = this.#program.getOptionValue('C') ?? '.'
    if (!statSync(named, { throwIfNoEntry: false })?.isDirectory()) {
      throw new PleachError('NotFoundError', `There is no folder ${named}. Give -C a folder that exists.`)
    }
    return realpathSync.native(named)
  }

  /** A path that the user typed, as calls take it: from `folder`, and with slashes. */
  pathFrom(folder: string, typed: string): string {
    return this.path.relative(folder, this.path.resolve(this.directory, typed)).replaceAll(this.path.sep, '/')
  }

  open(): Promise<Opened> {
    return this.api.projects.open({ directory: this.directory })
  }

  locate(fresh = false): Promise<Located> {
    return this.api.sessions.locate({ directory: this.directory, sessionId: this.sessionId, fresh })
  }

  /** The command's result: `value` for scripts, `text` for people. */
  answer(value: unknown, text: string): void {
    if (this.json) process.stdout.write(`${toJson(value)}\n`)
    else if (text) this.write(`${text}\n`)
  }

  write(text: string): void {
    process.stdout.write(plainText(text))
  }

  /** A line about the work that is no part of its result. */
  note(text: string): void {
    process.stderr.write(`${plainText(text)}\n`)
  }

  warn(message: string): void {
    this.note(lines(messageLines(`pleach: ${message}`)))
  }

  fail(code: ErrorCode, message: string): void {
    if (this.json) this.answer({ error: { code, message } }, '')
    else this.warn(message)
  }
}
