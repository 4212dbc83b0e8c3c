import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Contender, Conversation } from './contender.ts'
import { cpuMs, megabytes, settle } from './processes.ts'
import { isWhole, type Repository } from './repository.ts'

/** `settled` waits for the background work of the step before. `hurried` does not, as a user would not. */
export type Pace = 'settled' | 'hurried'

type TurnWork = 'first' | `${Pace} restart` | `${Pace} turn`
type Burst = 'first eight' | 'eight'
export type Work = TurnWork | `${Pace} ${'revert' | 'removal'}` | 'worktree' | 'memory' | Burst

/** Pleach pauses after a creation, before it makes spares. That must not pass for the end of its work. */
const sparesBeginMs = 6500

const newName = (): string => `w${randomUUID().slice(0, 8)}`

/** One side with a repository of its own, and what has been measured of it. */
export class Lane {
  readonly samples: Partial<Record<Work, number[]>> = {}
  /** The processor time of all the side's processes, during each sample. */
  readonly cpu: Partial<Record<Work, number[]>> = {}
  server: Contender
  readonly #repository: Repository
  #conversation!: Conversation
  #branchedAt = -Infinity

  constructor(server: Contender, repository: Repository) {
    this.server = server
    this.#repository = repository
  }

  async #measure<Result>(work: Work | null, job: () => Promise<Result>): Promise<Result> {
    if (!work) return job()
    const used = cpuMs(this.server.pid)
    const start = performance.now()
    const result = await job()
    ;(this.samples[work] ??= []).push(performance.now() - start)
    ;(this.cpu[work] ??= []).push(cpuMs(this.server.pid) - used)
    return result
  }

  #read(): Promise<string[]> {
    const { directory, edited } = this.#repository
    return Promise.all(edited.map((path) => readFile(join(directory, path), 'utf8')))
  }

  async #pause(pace: Pace): Promise<void> {
    if (pace === 'settled') await this.settle()
  }

  async settle(): Promise<void> {
    await sleep(Math.max(0, this.#branchedAt + sparesBeginMs - performance.now()))
    await settle(this.server.pid)
  }

  /** Times a turn of five shell calls. A server's first includes opening the project. */
  async turn(work: TurnWork | null): Promise<string> {
    const { directory, edited } = this.#repository
    const mark = randomUUID()
    const id = await this.#measure(work, async () => {
      if (work === 'first' || work?.endsWith('restart')) this.#conversation = await this.server.open(directory)
      return this.#conversation.turn(edited.map((path) => `echo // ${mark} >> ${path}`))
    })
    for (const text of await this.#read()) assert(text.endsWith(`${mark}\n`), 'A turn did not edit its files.')
    return id
  }

  async twoTurns(): Promise<void> {
    await this.turn('settled turn')
    await this.turn('hurried turn')
  }

  async turnAndRevert(pace: Pace): Promise<void> {
    const before = await this.#read()
    const id = await this.turn(null)
    await this.#pause(pace)
    await this.#measure(`${pace} revert`, () => this.#conversation.revert(id))
    assert.deepEqual(await this.#read(), before, 'A revert did not restore the files.')
  }

  /** Measured while an agent is inside a shell call. */
  async memory(): Promise<void> {
    const turn = this.#conversation.turn(['touch waiting; while [ -e waiting ]; do sleep 0.1; done'])
    const flag = join(this.#repository.directory, 'waiting')
    while (!existsSync(flag)) assert(!(await Promise.race([turn, sleep(50)])), 'A turn did not run its command.')
    await sleep(1000)
    ;(this.samples.memory ??= []).push(megabytes(this.server.pid))
    await rm(flag)
    await turn
  }

  async addWorktree(work: Work | null = null): Promise<string> {
    const directory = await this.#measure(work, () => this.#conversation.createWorktree(newName()))
    this.#branchedAt = performance.now()
    return directory
  }

  /** Makes a worktree and removes it. */
  async worktree(pace: Pace): Promise<void> {
    const directory = await this.addWorktree('worktree')
    // A look at every file would give background work the time to end.
    const isThere = this.#repository.edited.every((path) => existsSync(join(directory, path)))
    assert(pace === 'hurried' ? isThere : await isWhole(directory), 'A worktree lacks files.')
    await this.#pause(pace)
    await this.#measure(`${pace} removal`, () => this.#conversation.removeWorktree(directory))
    assert(!existsSync(directory), 'A worktree was not removed.')
  }

  async eightAtOnce(work: Burst): Promise<void> {
    const all = (): Promise<string[]> =>
      Promise.all(Array.from({ length: 8 }, () => this.#conversation.branchOut(newName())))
    const directories = await this.#measure(work, all)
    this.#branchedAt = performance.now()
    for (const directory of directories) assert(await isWhole(directory), 'A worktree lacks files.')
  }
}

/** Runs a step on each lane in turn, never while another is busy, and starts each round at the next lane. */
export async function interleave(
  lanes: (Lane | undefined)[],
  rounds: number,
  step: (lane: Lane) => Promise<unknown>,
): Promise<void> {
  const present = lanes.filter((lane) => lane !== undefined)
  for (let round = 0; round < rounds; round++) {
    for (const index of present.keys()) {
      const lane = present[(index + round) % present.length]!
      await step(lane)
      await lane.settle()
    }
  }
}

export async function stopAll(lanes: (Lane | undefined)[]): Promise<void> {
  for (const lane of lanes) await lane?.server.stop()
}
