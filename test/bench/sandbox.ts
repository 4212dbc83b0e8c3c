import assert from 'node:assert/strict'
import { readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { ApproveMode } from '../../shared/settings.ts'
import { script } from '../support/model.ts'
import type { Setting } from './contender.ts'
import type { Options } from './options.ts'
import { finished, isSandboxed, newHome, startPleach } from './pleach.ts'
import { settle } from './processes.ts'
import { timed, type Row } from './report.ts'
import { generateRepository } from './repository.ts'

const callsEach = 20
/** A line that names this runs with neither sandbox nor monitor. */
const unwatched = ': sudo;'

/** What the sandbox and its monitor cost, against the same commands with neither. */
export async function* sandbox(setting: Setting, { small, rounds, shrink }: Options): AsyncGenerator<Row> {
  const pleach = await startPleach(await newHome(setting))
  const { api } = pleach
  const directory = await generateRepository(setting.scratch, small)
  const run = async (approve: ApproveMode, lines: string[]): Promise<string> => {
    const { branch } = await api.sessions.locate({ directory, fresh: true })
    const steps = lines.map(
      (line) => ['shell', { command: approve === 'all' ? `${unwatched} ${line}` : line }] as const,
    )
    const { id } = await finished(api, api.turns.send({ branchId: branch.id, approve, prompt: script(steps) }))
    const calls = (await api.commits.get({ id })).parts.filter((part) => part.type === 'tool')
    assert(calls.length === lines.length && calls.every(({ status }) => status === 'done'), 'A command failed.')
    return calls.at(-1)!.output
  }
  const files = 20_000 / shrink
  // It times itself, so that the backup of the files is no part of the figure.
  const create = `mkdir made; node -e 'const start = performance.now(); for (let n = 0; n < ${files}; n++) { if (n % 100 === 0) fs.mkdirSync("made/" + n / 100); fs.writeFileSync("made/" + Math.floor(n / 100) + "/" + n, "text") }; console.log(performance.now() - start)'`

  await run('all', ['true'])
  const first = await timed(() => run('auto', [isSandboxed]))
  const added: number[] = []
  const creating = { auto: [] as number[], all: [] as number[] }
  const turns = { auto: [] as number[], all: [] as number[] }
  for (let round = 0; round < 2 * rounds; round++) {
    const took = { auto: 0, all: 0 }
    for (const mode of round % 2 === 0 ? (['auto', 'all'] as const) : (['all', 'auto'] as const)) {
      await settle(pleach.pid)
      took[mode] = await timed(() => run(mode, Array<string>(callsEach).fill('true')))
      await settle(pleach.pid)
      turns[mode].push(await timed(async () => creating[mode].push(Number(await run(mode, [create])))))
      assert.equal((await readdir(join(directory, 'made'))).length, files / 100)
      await rm(join(directory, 'made'), { recursive: true })
      await run('all', ['sync'])
    }
    added.push((took.auto - took.all) / callsEach)
  }
  yield { work: 'What the sandbox adds to a command', unit: 'ms', samples: added, atMost: 25 }
  yield { work: "A turn of one command, with the sandbox's start", unit: 'ms', samples: [first] }
  const work = `Creating ${files.toLocaleString('en')} files in the sandbox`
  yield {
    work: `${work}: the turn`,
    unit: 'ms',
    samples: turns.auto,
    against: { name: 'outside', samples: turns.all },
    atMost: 2,
  }
  yield {
    work: `${work}: the command alone`,
    unit: 'ms',
    samples: creating.auto,
    against: { name: 'outside', samples: creating.all },
    atMost: 2,
  }
  await pleach.stop()
}
