import { setTimeout as sleep } from 'node:timers/promises'
import type { Contender, Setting } from './contender.ts'
import { interleave, Lane, stopAll, type Work } from './lanes.ts'
import { startOpencode } from './opencode.ts'
import type { Options } from './options.ts'
import { newHome, startPleach, type PleachEnv } from './pleach.ts'
import { cpuMs, settle } from './processes.ts'
import type { Row } from './report.ts'
import { cloneOwnRepository, type Repository } from './repository.ts'

/** The samples of a turn in each round. They are short, and so vary the most. */
const repeats = 3

function compare(work: string, key: Work, ours: Lane, peer: Lane | undefined, faster?: number, peersKey = key): Row {
  return {
    work,
    unit: key === 'memory' ? 'MB' : 'ms',
    samples: ours.samples[key]!,
    cpu: ours.cpu[key],
    against: { name: 'opencode', samples: peer?.samples[peersKey], cpu: peer?.cpu[peersKey] },
    atMost: faster && 1 / faster,
  }
}

/** Neither side is charged for warming up: each has done a turn in another project. */
async function warmed(setting: Setting, side: 'ours' | 'peer', server: Contender): Promise<Contender> {
  await (await server.open((await setting.repository(side, 1)).directory)).turn(['true'])
  await settle(server.pid)
  return server
}

async function ourLane(setting: Setting, repository: Repository, env?: PleachEnv): Promise<Lane> {
  return new Lane(await warmed(setting, 'ours', await startPleach(env ?? (await newHome(setting)))), repository)
}

async function peerLane(setting: Setting, { opencode, large }: Options, given?: Repository): Promise<Lane | undefined> {
  if (!opencode) return undefined
  const repository = given ?? (await setting.repository('peer', large))
  return new Lane(await warmed(setting, 'peer', await startOpencode(opencode, setting)), repository)
}

export async function* firstTurns(setting: Setting, options: Options): AsyncGenerator<Row> {
  const { large, rounds, opencode } = options
  let env = await newHome(setting)
  const ours = await ourLane(setting, await setting.repository('ours', large), env)
  const peer = await peerLane(setting, options)
  for (let round = 0; round < 2 * rounds; round++) {
    if (round > 0) {
      ours.server = await warmed(setting, 'ours', await startPleach((env = await newHome(setting))))
      if (peer) peer.server = await warmed(setting, 'peer', await startOpencode(opencode!, setting))
    }
    await interleave(round % 2 ? [peer, ours] : [ours, peer], 1, (lane) => lane.turn('first'))
    await stopAll([ours, peer])
    for (const pace of ['settled', 'hurried'] as const) {
      ours.server = await startPleach(env)
      if (pace === 'settled') await settle(ours.server.pid)
      await ours.turn(`${pace} restart`)
      await stopAll([ours])
    }
  }
  yield compare(`the first turn in a new project of ${large} files`, 'first', ours, peer, 2)
  yield compare("the first turn after a restart, against the peer's first", 'settled restart', ours, peer, 5, 'first')
  yield compare('the same, straight after the start', 'hurried restart', ours, peer, 5, 'first')
}

async function takeTurns(lanes: (Lane | undefined)[], rounds: number): Promise<void> {
  await interleave(lanes, repeats * rounds, (lane) => lane.twoTurns())
  await interleave(lanes, 2 * rounds, (lane) => lane.turnAndRevert('hurried'))
  await interleave(lanes, rounds, (lane) => lane.turnAndRevert('settled'))
}

export async function* turns(setting: Setting, options: Options): AsyncGenerator<Row> {
  const { small, large, rounds } = options
  const ours = await ourLane(setting, await setting.repository('ours', large))
  const peer = await peerLane(setting, options)
  await interleave([ours, peer], 1, (lane) => lane.turn('first'))
  await takeTurns([ours, peer], rounds)
  await interleave([ours, peer], 1, (lane) => lane.memory())
  await stopAll([ours, peer])

  const alone = async (files: number, variables: object): Promise<Lane> => {
    const env = { ...(await newHome(setting)), ...variables }
    const lane = await ourLane(setting, await setting.repository('ours', files), env)
    await interleave([lane], 1, () => lane.turn('first'))
    await interleave([lane], repeats * rounds, () => lane.twoTurns())
    await stopAll([lane])
    return lane
  }
  const [unwatched, smaller] = [await alone(large, { PLEACH_WATCH: 'off' }), await alone(small, {})]

  const turn = compare(`a turn of five shell calls, ${large} files`, 'settled turn', ours, peer, 10)
  yield turn
  yield compare('a turn straight after another', 'hurried turn', ours, peer, 10)
  yield compare('a turn with watching off', 'settled turn', unwatched, peer, 2)
  yield compare('a revert straight after its turn', 'hurried revert', ours, peer, 5)
  yield compare('a revert, settled', 'settled revert', ours, peer, 5)
  yield compare('memory during a turn, all processes (RSS)', 'memory', ours, peer)
  yield { ...turn, against: { name: `${small} files`, samples: smaller.samples['settled turn'] }, atMost: 1.5 }
}

export async function* worktrees(setting: Setting, options: Options): AsyncGenerator<Row> {
  const { large, rounds, shrink } = options
  const bare = await ourLane(
    setting,
    await setting.repository('ours', large),
    await newHome(setting, { limits: { spares: 0 } }),
  )
  const peer = await peerLane(setting, options)
  const makeAndRemove = async (lanes: (Lane | undefined)[]): Promise<void> => {
    for (const pace of ['hurried', 'settled'] as const) await interleave(lanes, rounds, (lane) => lane.worktree(pace))
  }
  await interleave([bare, peer], 1, (lane) => lane.turn('first'))
  await makeAndRemove([bare, peer])
  await stopAll([bare])

  const ours = await ourLane(setting, await setting.repository('ours', large))
  await ours.turn('first')
  // Spares are made once a project has asked for a worktree.
  await interleave([ours], 1, (lane) => lane.addWorktree())
  await makeAndRemove([ours])
  await interleave([peer, ours], 1, (lane) => lane.eightAtOnce('first eight'))
  await stopAll([peer])
  await interleave([ours], 1, (lane) => lane.eightAtOnce('eight'))

  // Each worktree's stat cache is written once, ten seconds after its last snapshot.
  await sleep(10_000 / shrink)
  const [idleMs, before] = [10_000 / shrink, cpuMs(ours.server.pid)]
  await sleep(idleMs)
  const percent = (100 * (cpuMs(ours.server.pid) - before)) / idleMs
  await stopAll([ours])

  yield compare(`a worktree of ${large} files, from a spare`, 'worktree', ours, peer, 8)
  yield compare('a worktree with no spare', 'worktree', bare, peer, 2)
  yield compare('removing a worktree straight after its creation', 'hurried removal', ours, peer, 5)
  yield compare('the same, where it had no spare', 'hurried removal', bare, peer, 5)
  yield compare('removing a worktree, settled', 'settled removal', ours, peer, 5)
  yield compare(
    '8 sub-agents at once until all have run a command, against 8 worktrees',
    'eight',
    ours,
    peer,
    3,
    'first eight',
  )
  yield compare("the same, the project's first time", 'first eight', ours, peer, 3)
  yield { work: 'share of a core when idle, with 17 worktrees', unit: '%', samples: [percent], atMost: 1 }
}

export async function* realRepository(setting: Setting, options: Options): AsyncGenerator<Row> {
  const clones = await cloneOwnRepository(setting.scratch)
  const [ours, peer] = [await ourLane(setting, clones.ours), await peerLane(setting, options, clones.peer)]
  await interleave([ours, peer], 1, (lane) => lane.turn('first'))
  await takeTurns([ours, peer], options.rounds)
  await interleave([peer], 1, (lane) => lane.worktree('hurried'))
  await ours.worktree('hurried')
  await stopAll([ours, peer])
  yield compare("Pleach's own repository: the first turn", 'first', ours, peer)
  yield compare('there: a turn', 'settled turn', ours, peer)
  yield compare('there: a turn straight after another', 'hurried turn', ours, peer)
  yield compare('there: a revert straight after its turn', 'hurried revert', ours, peer)
  yield compare('there: a revert, settled', 'settled revert', ours, peer)
  yield compare('there: the first worktree, to which only Pleach copies the dependencies', 'worktree', ours, peer)
  yield compare('there: removing it straight after', 'hurried removal', ours, peer)
}
