import { PleachError } from '../../shared/errors.ts'
import type { Db } from '../db/database.ts'
import { gitAsUser, gitIn, requireBranch, setting, type Checkout } from './checkout.ts'

/** Renames a checkout's branch, also where other worktrees have it as their base. */
export async function renameBranch(db: Db, checkout: Checkout, name: string): Promise<string> {
  const old = requireBranch(checkout)
  const { exitCode } = await gitIn(checkout, ['check-ref-format', `refs/heads/${name}`], { expect: [0, 1] })
  if (exitCode !== 0) {
    throw new PleachError(
      'InvalidInputError',
      `Git allows no branch named "${name}". Use letters, digits, - and /, with no spaces.`,
    )
  }
  if (name === old) return `The branch is ${name} already.`
  await gitAsUser(checkout, `Git could not rename ${old}`, ['branch', '--move', '--', old, name])
  db.workspaces.update(checkout.workspaceId, { branch: name })
  const follow = <Name>(branch: Name): Name | string => (branch === old ? name : branch)
  for (const { id } of db.workspaces.list(checkout.projectId)) {
    const origin = db.workspaces.originOf(id)
    if (origin) db.workspaces.setOrigin(id, { ...origin, branch: follow(origin.branch), base: follow(origin.base) })
  }
  if ((await setting(checkout, `branch.${name}.merge`)) !== `refs/heads/${old}`) return `Renamed ${old} to ${name}.`
  // Or it would be pushed under one name, and pulled from the other.
  await gitIn(checkout, ['branch', '--unset-upstream', '--', name])
  return `Renamed ${old} to ${name}. What was pushed keeps the old name on the remote.`
}
