import assert from 'node:assert/strict'
import type { Api } from '../../shared/contract/index.ts'
import type { Setting } from './contender.ts'
import type { Options } from './options.ts'
import { finished, newHome, shellTurn, startPleach } from './pleach.ts'
import { settle } from './processes.ts'
import { timed, type Row } from './report.ts'
import { sourcePath } from './repository.ts'

/** Twenty files, ten of which the other side edits too. */
function side(first: number): string {
  return Array.from({ length: 20 }, (_, index) => sourcePath((first + index) * 3)).join(' ')
}

export async function* mergePreviews(setting: Setting, { small, large, rounds }: Options): AsyncGenerator<Row> {
  const { api, pid, stop } = await startPleach(await newHome(setting, { limits: { spares: 0 } }))
  const lanes = []
  for (const files of [small, large]) {
    const { branch } = await api.sessions.locate({ directory: (await setting.repository('ours', files)).directory })
    const spawned = api.turns.spawn(shellTurn(branch.id, 'true'))
    await finished(api, spawned)
    lanes.push({ into: branch.id, from: (await spawned).branch.id, samples: [] as number[] })
  }
  for (let round = 0; round < 2 * rounds; round++) {
    for (const { into, from, samples } of lanes) {
      // New edits for each round, so that no earlier preview can be reused.
      await finished(api, api.turns.send(shellTurn(into, `sed -i '1s/$/ ours/' ${side(0)}`)))
      await finished(api, api.turns.send(shellTurn(from, `sed -i '$s/$/ + 1/' ${side(10)}`)))
      await settle(pid)
      const start = performance.now()
      const { status, files } = await api.operations.merge({ into, branches: [from], dryRun: true })
      samples.push(performance.now() - start)
      assert.deepEqual([status, files.length], ['preview', 20])
    }
  }
  await stop()
  const against = { name: `${small} files`, samples: lanes[0]!.samples }
  yield {
    work: `merge preview of 20 files a side, ${large} files`,
    unit: 'ms',
    samples: lanes[1]!.samples,
    against,
    atMost: 1.5,
  }
}

async function storeMegabytes(api: Api): Promise<number> {
  return (await api.storage.usage()).projects[0]!.bytes / 2 ** 20
}

export async function* storeGrowth(setting: Setting, { large, shrink }: Options): AsyncGenerator<Row> {
  const turns = 250 / shrink
  const { api, pid, stop } = await startPleach(await newHome(setting))
  const { directory } = await setting.repository('ours', large)
  const { branch } = await api.sessions.locate({ directory })
  const first = await finished(api, api.turns.send(shellTurn(branch.id, 'echo first > notes.txt')))
  await settle(pid)
  await api.storage.clean()
  const before = await storeMegabytes(api)

  for (let turn = 0; turn < turns; turn++) {
    const line = `echo // ${turn} >> ${sourcePath((turn * 7919) % large)}`
    assert.equal((await finished(api, api.turns.send(shellTurn(branch.id, line)))).files.length, 1)
  }
  await settle(pid)
  const loose = (await storeMegabytes(api)) - before
  const cleanUpMs = await timed(() => api.storage.clean())
  const packed = (await storeMegabytes(api)) - before
  assert.equal((await api.operations.revert({ id: first.id })).status, 'applied', 'Clean-up dropped a backup.')
  await stop()

  yield { work: `store growth over ${turns} one-line turns, ${large} files`, unit: 'MB', samples: [loose] }
  yield { work: 'the same, after clean-up', unit: 'MB', samples: [packed], atMost: 5 }
  yield { work: 'that clean-up', unit: 'ms', samples: [cleanUpMs] }
}
