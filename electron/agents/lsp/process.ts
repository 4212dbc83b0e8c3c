import { delimiter, isAbsolute, join } from 'node:path'
import { pickBy } from 'es-toolkit'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import type { Launched } from '../../processes/launch.ts'
import { launchAside } from '../../processes/launch-aside.ts'
import { ownedByHost } from '../../processes/owner.ts'
import { launchThrough, type Streams } from '../../processes/route.ts'
import type { Sandboxes } from '../../sandbox/sandboxes.ts'
import type { Variables } from '../../system/environment.ts'
import { findProgram } from '../../system/find-program.ts'
import type { Home } from '../../system/home.ts'
import { isWithin, realOrSame } from '../../system/paths.ts'
import { pythonEnvironments } from '../../system/python-environments.ts'
import { withoutProviderKeys } from '../providers/key-variables.ts'
import type { Language, ServerProgram } from './languages.ts'

export interface ProcessNeeds {
  readonly db: Db
  readonly home: Home
  readonly sandboxes: Sandboxes
}

/** A server that is installed, and may run. */
export interface ServerPlan extends ServerProgram {
  readonly confined: boolean
  readonly env: Variables
}

export type ServerProcess = Pick<Launched, 'exited' | 'end'> & Streams

const projectPrograms = ['node_modules/.bin', ...pythonEnvironments.map((name) => `${name}/bin`)]

/**
 * A server runs code that an agent can write: the project's compiler, plugins, interpreter and build scripts.
 * So it runs in a sandbox, or else only in a trusted project and with nothing that lies in a workspace.
 */
export async function planServer(
  { db, home, sandboxes }: ProcessNeeds,
  record: WorkspaceRecord,
  language: Language,
  callers: Variables,
): Promise<ServerPlan | null> {
  const env = withoutProviderKeys(callers)
  const folders = (env.PATH ?? env.Path ?? '').split(delimiter)
  const withPath = (others: Variables, path: readonly string[]): Variables => ({
    ...pickBy(others, (_, name) => name !== 'Path'),
    PATH: path.join(delimiter),
  })
  const inside = withPath(env, [...projectPrograms.map((path) => join(record.directory, path)), ...folders])
  const which = (name: string): Promise<string | null> => findProgram(name, inside, record.directory)
  const program = await language.find({ confined: true, which })
  if (!program) return null
  if (await sandboxes.canConfine(record, env)) return { ...program, confined: true, env: { ...inside, ...program.env } }
  if (!db.projects.get(record.projectId).trusted) return null

  const writable = [home.root, ...db.workspaces.list().map(({ directory }) => directory)]
  const isWritable = (path: string): boolean =>
    writable.some((folder) => isWithin(folder, path) || isWithin(folder, realOrSame(path)))
  const outside = withPath(
    // Such as PYTHONPATH and NODE_OPTIONS, which load code.
    Object.fromEntries(
      Object.entries(env).filter(
        ([name, value]) => !loadsCode.test(name) && !writable.some((it) => value.includes(it)),
      ),
    ),
    folders.filter((folder) => isAbsolute(folder) && !isWritable(folder)),
  )
  const safe = await language.find({
    confined: false,
    which: (name) => findProgram(name, outside, home.root).then((path) => (path && !isWritable(path) ? path : null)),
  })
  return safe && { ...safe, confined: false, env: { ...outside, ...safe.env } }
}

const loadsCode = /^(PYTHONPATH|PYTHONHOME|NODE_OPTIONS|NODE_PATH|GOFLAGS)$/

export async function startProcess(
  { db, home, sandboxes }: ProcessNeeds,
  record: WorkspaceRecord,
  { command, env, confined }: ServerPlan,
): Promise<ServerProcess> {
  const owner = ownedByHost(db)
  if (!confined) {
    // Not in the workspace, whose files tell version managers what to run.
    const { child, ...launched } = launchAside({ command, cwd: home.root, env, owner }, 'pipes')
    // A process that has exited takes no more input, which its exit tells.
    return { ...launched, stdin: child.stdin.on('error', () => {}), stdout: child.stdout }
  }
  const sandbox = await sandboxes.startReadOnly(record, env)
  try {
    const launched = await launchThrough({ command, cwd: record.directory, env, owner }, sandbox, { takesInput: true })
    return { ...launched, end: () => launched.end().finally(sandbox.close) }
  } catch (error) {
    await sandbox.close()
    throw error
  }
}
