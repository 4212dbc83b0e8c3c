// npm run bench -- [--opencode EXECUTABLE] [--quick] [--rounds N] [PART]…
import { spawnSync } from 'node:child_process'
import { mkdtemp, realpath } from 'node:fs/promises'
import { availableParallelism, cpus, tmpdir } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'
import { electronFolder } from '../../build/runtime.ts'
import { startScriptedModel } from '../support/model.ts'
import { stopServers, type Setting } from './contender.ts'
import { firstTests } from './dependencies.ts'
import { mergePreviews, storeGrowth } from './growth.ts'
import { readOptions, type Options } from './options.ts'
import { firstTurns, realRepository, turns, worktrees } from './peer.ts'
import { formatRow, heading, type Row } from './report.ts'
import { repositoriesIn } from './repository.ts'
import { sandbox } from './sandbox.ts'
import { startUp } from './start-up.ts'
import { longSession, streaming } from './window.ts'

const parts: Record<string, (setting: Setting, options: Options) => AsyncGenerator<Row>> = {
  start: startUp,
  streaming,
  turns,
  first: firstTurns,
  worktrees,
  sandbox,
  real: realRepository,
  merge: mergePreviews,
  store: storeGrowth,
  session: longSession,
  dependencies: firstTests,
}

/** Runs this script again with only a loopback network, none of the user's variables, and no way to leave a process behind. */
async function isolate(): Promise<void> {
  if (process.platform !== 'linux') throw new Error('The benchmark needs Linux, for its namespaces and /proc.')
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'pleach-bench-')))
  const env = {
    PATH: process.env.PATH,
    HOME: scratch,
    PLEACH_OUT: process.env.PLEACH_OUT,
    PLEACH_BENCH_SCRATCH: scratch,
    ELECTRON_OVERRIDE_DIST_PATH: electronFolder(['Xvfb']),
  }
  const namespaces = [
    ...(process.getuid?.() === 0 ? [] : ['--map-root-user']),
    '-n',
    '-p',
    '-f',
    '--mount-proc',
    '--kill-child',
  ]
  // The shell stays as the namespace's first process, which has to collect orphans.
  const inside = ['bash', '-c', 'ip link set lo up && "$@"; exit', 'bash', ...process.argv]
  const { status, error } = spawnSync('unshare', [...namespaces, ...inside], { env, stdio: 'inherit' })
  console.error('(removing the scratch folder)')
  // Node's own removal takes minutes over a million files.
  await execa`rm -rf ${scratch}`
  if (error) throw error
  process.exitCode = status ?? 1
}

async function measure(scratch: string, options: Options): Promise<void> {
  const model = await startScriptedModel()
  const peer = options.opencode ? (await execa(options.opencode, ['--version'])).stdout : 'not run (see --opencode)'
  const { stdout: git } = await execa`git --version`
  console.log(
    `${availableParallelism()} cores of ${cpus()[0]?.model}; Node ${process.versions.node}; ${git}; opencode ${peer}`,
  )
  console.log(`\n${heading}`)
  const shared = { modelUrl: model.url, modelEnv: model.env, repository: repositoriesIn(join(scratch, 'repositories')) }
  for (const name of options.parts.length > 0 ? options.parts : Object.keys(parts)) {
    const start = performance.now()
    // The next part must not pay for the writes of the last.
    await execa`sync -f ${scratch}`
    const setting = { ...shared, scratch: await mkdtemp(join(scratch, `${name}-`)) }
    try {
      for await (const row of parts[name]!(setting, options)) console.log(formatRow(row))
    } catch (error) {
      console.error(`The part ${name} failed.`, error)
      process.exitCode = 1
    }
    await stopServers()
    console.error(`(${name} took ${Math.round((performance.now() - start) / 1000)} s)`)
    model.requests.length = 0
  }
  await model.close()
  // A part that failed may have left a server or a display open.
  process.exit()
}

const options = readOptions()
const unknown = options.parts.find((name) => !Object.hasOwn(parts, name))
if (unknown) throw new Error(`There is no part named ${unknown}. Choose from ${Object.keys(parts).join(', ')}.`)
const scratch = process.env.PLEACH_BENCH_SCRATCH
await (scratch ? measure(scratch, options) : isolate())
