import assert from 'node:assert/strict'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import type { Setting } from './contender.ts'
import type { Options } from './options.ts'
import { finished, newHome, shellTurn, startPleach } from './pleach.ts'
import { settle } from './processes.ts'
import type { Row } from './report.ts'
import { generateRepository } from './repository.ts'

const filesEach = 100

/** Packs packages of 1 to 10 KB files, ten to a folder, and answers with the entries of a package.json. */
async function packDependencies(scratch: string, count: number): Promise<Record<string, string>> {
  const dependencies: Record<string, string> = {}
  const folder = join(scratch, 'package')
  for (let number = 0; number < count; number++) {
    const name = `p${number}`
    for (let file = 1; file < filesEach; file++) {
      mkdirSync(join(folder, `d${file % 10}`), { recursive: true })
      const lines = Array.from({ length: 50 + 4 * file }, (_, line) => `exports.v${line} = ${number * 977 + line}\n`)
      writeFileSync(join(folder, `d${file % 10}`, `${file}.js`), lines.join(''))
    }
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, version: '1.0.0', main: 'd1/1.js' }))
    await execa({ cwd: scratch })`tar czf ${name}.tgz package`
    dependencies[name] = `file:../${name}.tgz`
  }
  rmSync(folder, { recursive: true })
  return dependencies
}

export async function* firstTests(setting: Setting, { large, rounds }: Options): AsyncGenerator<Row> {
  const { scratch } = setting
  const directory = await generateRepository(scratch, 1000)
  const dependencies = await packDependencies(scratch, large / filesEach)
  const inProject = execa({ cwd: directory })
  const quietly = ['--offline', '--no-audit', '--no-fund']
  writeFileSync(join(directory, 'package.json'), JSON.stringify({ dependencies }))
  writeFileSync(join(directory, '.gitignore'), 'node_modules/\n')
  await inProject`npm install ${quietly}`
  await inProject`git add -A`
  await inProject`git -c user.name=Bench -c user.email=bench@example.invalid commit -qm dependencies`

  const started = join(scratch, 'started')
  const test = `node -p 'require("${Object.keys(dependencies).at(-1)}") && Date.now()' >'${started}'`
  const { api, pid, stop } = await startPleach(await newHome(setting))
  async function untilTest(work: () => Promise<unknown>): Promise<number> {
    // Spares begin a second after a creation.
    await sleep(1000)
    await settle(pid)
    await execa`sync -f ${scratch}`
    const start = Date.now()
    await work()
    const ms = Number(await readFile(started, 'utf8')) - start
    assert(ms > 0, 'A test did not find its dependencies.')
    return ms
  }
  const { branch } = await api.sessions.locate({ directory })
  await finished(api, api.turns.send(shellTurn(branch.id, 'true')))
  const inSubAgent = (): Promise<number> => untilTest(() => finished(api, api.turns.spawn(shellTurn(branch.id, test))))
  const first = await inSubAgent()
  const [samples, byHand] = [[] as number[], [] as number[]]
  for (let round = 0; round < rounds; round++) {
    samples.push(await inSubAgent())
    const worktree = join(scratch, `worktree-${round}`)
    const line = `git worktree add -q --detach '${worktree}' && cd '${worktree}' && npm ci ${quietly.join(' ')} && ${test}`
    byHand.push(await untilTest(() => inProject`sh -c ${line}`))
  }
  await stop()
  const against = { name: 'git worktree add and npm ci', samples: byHand }
  yield { work: `until a sub-agent's first test, ${large} dependency files`, unit: 'ms', samples, against, atMost: 0.2 }
  yield { work: 'the same, with no spare', unit: 'ms', samples: [first], against }
}
