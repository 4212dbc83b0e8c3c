import { appendFileSync, mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import { newId } from '../system/ids.ts'
import type { HostCalls, LeftOutput, TurnWork } from './protocol.ts'
import { StreamMask } from './secrets.ts'

/** In characters: what a tool call's result may hold, what is streamed while it runs, and what its file keeps. */
export const longestOutput = 30_000
const longestStream = 1_000_000
const longestFile = 50_000_000

/** Several times what any model can write at once. What goes on past it is a model or a server stuck in a loop. */
export const longestReply = 2_000_000
export const runaway = `The reply was stopped after ${longestReply.toLocaleString('en')} characters, since it did not seem to end. Reword the request, or pick another model.`

/** A tool's output with keys masked. Past `limit` it keeps the start and the end, and puts the whole in a file. */
export class Output {
  readonly #file: string
  readonly #host: HostCalls | undefined
  readonly #mask: StreamMask
  readonly #limit: number
  #stream: ((text: string) => void) | undefined
  #start = ''
  #end = ''
  #length = 0
  #saving = false
  #saveFailure: string | null = null

  constructor(
    work: Pick<TurnWork, 'outputs' | 'secrets'> & { host?: HostCalls },
    limit: number,
    stream?: (text: string) => void,
  ) {
    this.#file = join(work.outputs, `${newId()}.txt`)
    this.#host = work.host
    this.#mask = new StreamMask(work.secrets)
    this.#limit = limit
    this.#stream = stream
  }

  readonly write = (chunk: string): void => this.#add(this.#mask.push(chunk))

  /** Sends all further output to the file alone, which becomes a background process's log. Answers with its path. */
  continueInFile({ sandboxed }: Pick<LeftOutput, 'sandboxed'>): string {
    this.#startSaving()
    this.#host?.outputContinues({ file: this.#file, sandboxed })
    return this.#file
  }

  /** Ends the streaming, with the output's end if that was held back, and answers with the result. */
  text(): string {
    this.#add(this.#mask.flush())
    const unsent = this.#length - longestStream
    if (unsent > 0) this.#stream?.((unsent > this.#limit ? '\n[…]\n' : '') + this.#end.slice(-unsent).toWellFormed())
    this.#stream = undefined
    if (this.#length <= this.#limit) return this.#end
    // The end gets more room: that is where a build or a test run gives its verdict.
    const start = this.#start.slice(0, this.#limit / 3)
    const end = this.#end.slice(start.length - this.#limit)
    const rest = this.#saveFailure ?? `${this.#whereSaved()}; use read or grep on it.`
    const note = `[${this.#length - this.#limit} of ${this.#length} characters are cut here. ${rest}]`
    return `${start}\n${note}\n${end}`.toWellFormed()
  }

  /** Null unless the stream left something out. */
  streamNote(): string | null {
    if (this.#length <= longestStream + this.#limit) return null
    const rest = this.#saveFailure ?? `${this.#whereSaved()}.`
    return `Only the first ${longestStream} and the last ${this.#limit} of the output's ${this.#length} characters were passed on. ${rest}`
  }

  #whereSaved(): string {
    return `${this.#length > longestFile ? `The first ${longestFile} are` : 'All of it is'} in ${this.#file}`
  }

  #add(text: string): void {
    if (text === '') return
    if (this.#length < longestStream) this.#stream?.(text.slice(0, longestStream - this.#length).toWellFormed())
    if (this.#length + text.length > this.#limit) this.#startSaving()
    if (this.#saving && this.#length < longestFile) this.#save(text)
    if (this.#start.length < this.#limit) this.#start += text
    this.#end = (this.#end + text).slice(-this.#limit)
    this.#length += text.length
  }

  #startSaving(): void {
    if (this.#saving) return
    this.#saving = true
    this.#save(this.#end)
  }

  #save(text: string): void {
    if (this.#saveFailure !== null) return
    try {
      mkdirSync(dirname(this.#file), { recursive: true })
      appendFileSync(this.#file, text)
    } catch (error) {
      this.#saveFailure = `They could not be saved: ${messageOf(error)}`
    }
  }
}
