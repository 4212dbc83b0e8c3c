import { existsSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import { memoize } from 'es-toolkit'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { definedVariables, type Variables } from '../../system/environment.ts'
import { realOrSame } from '../../system/paths.ts'
import { pythonEnvironments } from '../../system/python-environments.ts'
import { editableFolders, prefixesOf } from './python.ts'
import { type Move, moved } from './relocate.ts'

/** Each names code, or where output goes. Another workspace's is never right. */
const always = /^(PYTHONPATH|MYPYPATH|NODE_PATH|UV_PROJECT(_ENVIRONMENT)?|CARGO_TARGET_DIR|BUNDLE_GEMFILE|GEM_HOME)$/
/** Each names tools. Another workspace's are better than none. */
const wherePresent = /^(PATH|Path|VIRTUAL_ENV|CONDA_PREFIX)$/

/** A caller's variables as work in a workspace gets them: with its port, and with its own code in place of any other's. */
export function variablesIn(db: Db, workspace: WorkspaceRecord, callers: Readonly<Partial<Variables>>): Variables {
  const { id, projectId, directory, port } = workspace
  const env: Variables = { ...definedVariables(callers), PLEACH_PORT: String(port) }
  const workspaces = db.workspaces.list(projectId)
  if (workspaces.every((other) => other.id === id)) return env
  const copies = db.copies.all().filter((copy) => copy.workspaceId === id)
  const moves: Move[] = [
    ...[workspace, ...workspaces].map((other) => ({ from: other.directory, to: directory })),
    ...copies.map(({ original, path }) => ({ from: original, to: join(directory, path) })),
  ]
  const here = memoize((path: string): string =>
    isAbsolute(path) ? (moved(path, moves) ?? moved(realOrSame(path), moves) ?? path) : path,
  )
  const ifPresent = (path: string): string => (existsSync(path) && !existsSync(here(path)) ? path : here(path))
  for (const [name, value] of Object.entries(env)) {
    const change = always.test(name) ? here : wherePresent.test(name) ? ifPresent : null
    if (change) env[name] = value.split(delimiter).map(change).join(delimiter)
  }

  // An interpreter that has no copy here, such as conda's or the system's, may still import another workspace's files.
  const prefixes = [...prefixesOf(env), ...pythonEnvironments.map((name) => join(directory, name))]
  const foreign = prefixes.flatMap(editableFolders).filter((folder) => here(folder) !== folder)
  const front = [...(env.PYTHONPATH ? env.PYTHONPATH.split(delimiter) : []), ...foreign.map(here)]
  return foreign.length > 0 ? { ...env, PYTHONPATH: [...new Set(front)].join(delimiter) } : env
}
