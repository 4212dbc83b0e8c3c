import { join } from 'node:path'
import { secretFilesAmong } from '../../agents/consent/secret-files.ts'
import { SecretWatch } from '../../agents/consent/secret-watch.ts'
import { ruleAgainst } from '../../agents/setup/deny-paths.ts'
import { readDenyRules } from '../../agents/setup/deny-rules.ts'
import { SetupFiles } from '../../agents/setup/files.ts'
import { setupPlace } from '../../agents/setup/place.ts'
import type { BranchRecord } from '../../db/branches.ts'
import type { Variables } from '../../system/environment.ts'
import type { Uses } from '../needs.ts'

interface Secrets {
  /** The paths that a model may not read unasked. */
  readonly hidden: readonly string[]
  readonly mask: (text: string) => Promise<string>
}

/** For what the host shows a model of a branch's `paths`, past the tools that guard secrets. */
export async function secretsOf(
  { db, files, agents }: Uses<'db' | 'files' | 'agents'>,
  branch: BranchRecord,
  paths: readonly string[],
  env: Variables,
): Promise<Secrets> {
  const workspace = await files.nearestWorkspace(branch)
  const { directory } = workspace
  const setup = new SetupFiles(setupPlace(db, workspace, { env, branchId: branch.id }))
  readDenyRules(setup)
  const among = (found: readonly string[]): Promise<string[]> => secretFilesAmong(directory, found)
  const secret = new Set(await among(paths.map((path) => join(directory, path))))
  const watch = new SecretWatch(directory, await agents.keys.secrets(env), among)
  const isHidden = (path: string): boolean => secret.has(path) || ruleAgainst(setup.deny, 'read', [path]) !== undefined
  return { hidden: paths.filter((path) => isHidden(join(directory, path))), mask: (text) => watch.mask(text) }
}
