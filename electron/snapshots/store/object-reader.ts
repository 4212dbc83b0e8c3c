import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { PleachError } from '../../../shared/errors.ts'
import { withoutGitLocation } from '../../git/run.ts'
import { gitObject, type GitObject } from './objects.ts'
import { isolatedEnvironment } from './run.ts'

const idleMs = 15_000

interface Body {
  readonly type: GitObject['type']
  readonly bytes: Buffer
  filled: number
}

type Answer = Omit<Body, 'filled'> | null

/** One `git cat-file --batch`, which answers in the order asked. */
class Batch {
  readonly ended: Promise<void>
  open = true
  readonly #child: ChildProcessWithoutNullStreams
  readonly #waiting: PromiseWithResolvers<Answer>[] = []
  #header = ''
  #body: Body | null = null

  constructor(store: string) {
    const env = { ...withoutGitLocation(process.env), ...isolatedEnvironment }
    this.#child = spawn('git', ['--git-dir=.', 'cat-file', '--batch'], { cwd: store, env, windowsHide: true })
    let cause = ''
    this.#child.stdout.on('data', (chunk: Buffer) => this.#receive(chunk))
    this.#child.stderr.on('data', (chunk: Buffer) => (cause += chunk.toString()))
    this.#child.stdin.on('error', (error) => (cause ||= error.message))
    this.#child.on('error', (error) => (cause ||= error.message))
    this.ended = new Promise((resolve) => {
      this.#child.on('close', () => {
        this.open = false
        const message = `Cannot read the backups in ${store}: ${cause.trim() || 'git was stopped'}. \`pleach gc\` repairs what can be repaired.`
        for (const { reject } of this.#waiting.splice(0)) reject(new PleachError('SnapshotError', message))
        resolve()
      })
    })
  }

  ask(id: string): Promise<Answer> {
    const answer = Promise.withResolvers<Answer>()
    this.#waiting.push(answer)
    this.#child.stdin.write(`${id}\n`)
    return answer.promise
  }

  /** Git still answers what it has been asked. */
  end(): void {
    this.open = false
    this.#child.stdin.end()
  }

  #receive(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      at = this.#body ? this.#fillBody(this.#body, chunk, at) : this.#readHeader(chunk, at)
    }
  }

  #readHeader(chunk: Buffer, at: number): number {
    const end = chunk.indexOf(0x0a, at)
    this.#header += chunk.toString('latin1', at, end < 0 ? chunk.length : end)
    if (end < 0) return chunk.length
    const [, type, size] = this.#header.split(' ') as [string, Body['type'], string?]
    this.#header = ''
    if (size === undefined) this.#waiting.shift()?.resolve(null)
    else this.#body = { type, bytes: Buffer.allocUnsafe(Number(size) + '\n'.length), filled: 0 }
    return end + 1
  }

  #fillBody(body: Body, chunk: Buffer, at: number): number {
    const copied = chunk.copy(body.bytes, body.filled, at)
    body.filled += copied
    if (body.filled === body.bytes.length) {
      this.#body = null
      this.#waiting.shift()?.resolve({ type: body.type, bytes: body.bytes.subarray(0, -1) })
    }
    return at + copied
  }
}

/** Reads objects without a spawn for each. Git does not check what it reads against its id, so this does. */
export class ObjectReader {
  readonly #store: string
  #batch: Batch | undefined
  #idle: NodeJS.Timeout | undefined

  constructor(store: string) {
    this.#store = store
  }

  async read(id: string): Promise<Buffer> {
    if (!/^[0-9a-f]{40}$/.test(id)) throw new PleachError('InvalidInputError', `"${id}" is not the id of a backup.`)
    if (!this.#batch?.open) this.#batch = new Batch(this.#store)
    clearTimeout(this.#idle)
    this.#idle = setTimeout(() => this.#batch?.end(), idleMs).unref()
    const found = await this.#batch.ask(id)
    if (found && gitObject(found.type, found.bytes).id === id) return found.bytes
    const fault = found
      ? `in ${this.#store} is damaged`
      : `is missing from ${this.#store}: it has expired, or was deleted or damaged`
    throw new PleachError('SnapshotError', `The backup ${id} ${fault}. \`pleach doctor\` checks the others.`)
  }

  /** Lets go of the packs that git has open. The next read starts git again. */
  async close(): Promise<void> {
    clearTimeout(this.#idle)
    this.#batch?.end()
    await this.#batch?.ended
  }
}
