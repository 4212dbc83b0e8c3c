import { finished } from 'node:stream/promises'
import { PleachError } from '../../../shared/errors.ts'
import { gitOnPath, withOuterPath } from '../../git/project-folders.ts'
import { withoutGitLocation } from '../../git/run.ts'
import { spawnAside } from '../../git/spawner/client.ts'
import type { Spawned } from '../../git/spawner/spawned.ts'
import { usualVariablesNow } from '../../git/usual-variables.ts'
import { gitObject, type GitObject } from './objects.ts'
import { isolatedEnvironment } from './run.ts'

const idleMs = 15_000

interface Answer {
  /** Null for an object that is missing. */
  readonly type: GitObject['type'] | null
  readonly bytes: Buffer
  /** Where the next answer begins. It lies beyond the output while this one is not whole. */
  readonly end: number
}

/** Reads the output of `git cat-file --batch`: a line of id, type and size, then the bytes and a line end. */
export function answerAt(output: Buffer, at: number): Answer {
  const start = output.indexOf(0x0a, at) + 1 || output.length + 1
  const [, type, size] = output.toString('latin1', at, start).split(' ') as [string, GitObject['type'], string?]
  if (!size?.endsWith('\n')) return { type: null, bytes: Buffer.of(), end: start }
  return { type, bytes: output.subarray(start, start + Number(size)), end: start + Number(size) + 1 }
}

/** One `git cat-file --batch`, which answers in the order asked. */
class CatFile {
  readonly ended: Promise<void>
  readonly #child: Spawned
  readonly #waiting: PromiseWithResolvers<Answer>[] = []
  #chunks: Buffer[] = []
  #bytesToCome = 0

  constructor(store: string) {
    const env = withOuterPath({ ...withoutGitLocation(usualVariablesNow()), ...isolatedEnvironment }, store)
    const args = ['--git-dir=.', 'cat-file', '--batch']
    this.#child = spawnAside({ program: gitOnPath(env), args, cwd: store, env, streams: 'pipes' })
    const { stdin, stdout, stderr } = this.#child
    let cause = ''
    stdout.on('data', (chunk: Buffer) => this.#receive(chunk))
    stderr.on('data', (chunk: Buffer) => (cause += chunk.toString()))
    stdin.on('error', (error) => (cause ||= error.message))
    this.ended = Promise.all([this.#child.ended, finished(stdout), finished(stderr)]).then(([ending]) => {
      if ('error' in ending) cause ||= ending.error.message
      const message = `Cannot read the backups in ${store}: ${cause.trim() || 'git was stopped'}. \`pleach gc\` repairs what can be repaired.`
      for (const { reject } of this.#waiting.splice(0)) reject(new PleachError('SnapshotError', message))
    })
  }

  get isOpen(): boolean {
    return this.#child.stdin.writable
  }

  ask(id: string): Promise<Answer> {
    const answer = Promise.withResolvers<Answer>()
    this.#waiting.push(answer)
    const { stdin } = this.#child
    // Questions that come together share one write, and git wakes once for them.
    if (!stdin.writableCorked) {
      stdin.cork()
      process.nextTick(() => stdin.uncork())
    }
    stdin.write(`${id}\n`)
    return answer.promise
  }

  /** Git still answers what it has been asked. */
  end(): void {
    this.#child.stdin.end()
  }

  #receive(chunk: Buffer): void {
    this.#chunks.push(chunk)
    this.#bytesToCome -= chunk.length
    if (this.#bytesToCome > 0) return
    const output = Buffer.concat(this.#chunks)
    let [at, answer] = [0, answerAt(output, 0)]
    for (; answer.end <= output.length; answer = answerAt(output, at)) {
      this.#waiting.shift()?.resolve(answer)
      at = answer.end
    }
    this.#chunks = [Buffer.from(output.subarray(at))]
    this.#bytesToCome = answer.end - output.length
  }
}

/** Reads objects without a spawn for each. Git does not check what it reads against its id, so this does. */
export class ObjectReader {
  readonly #store: string
  #git: CatFile | undefined
  #idle: NodeJS.Timeout | undefined

  constructor(store: string) {
    this.#store = store
  }

  async read(id: string): Promise<Buffer> {
    if (!/^[0-9a-f]{40}$/.test(id)) throw new PleachError('InvalidInputError', `"${id}" is not the id of a backup.`)
    if (!this.#git?.isOpen) this.#git = new CatFile(this.#store)
    clearTimeout(this.#idle)
    this.#idle = setTimeout(() => this.#git?.end(), idleMs).unref()
    const { type, bytes } = await this.#git.ask(id)
    if (type && gitObject(type, bytes).id === id) return bytes
    const fault = type
      ? `in ${this.#store} is damaged`
      : `is missing from ${this.#store}: it has expired, or was deleted or damaged`
    throw new PleachError('SnapshotError', `The backup ${id} ${fault}. \`pleach doctor\` checks the others.`)
  }

  /** Lets go of the packs that git has open. The next read starts git again. */
  async close(): Promise<void> {
    clearTimeout(this.#idle)
    this.#git?.end()
    await this.#git?.ended
  }
}
