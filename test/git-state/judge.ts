import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { fingerprint } from '../sessions/story.ts'
import type { Scratch } from '../support/scratch.ts'

/** As the user, outside any turn. */
export async function sh(project: Scratch, script: string, cwd = project.directory): Promise<string> {
  return (await promisify(execFile)('sh', ['-ec', script], { cwd, env: project.env, encoding: 'latin1' })).stdout
}

export const identity = 'git config user.name Test; git config user.email test@example.invalid'
/** Git has reftables from 2.45 on. An older one does not know the variable. */
export const newestInit = 'GIT_DEFAULT_REF_FORMAT=reftable git init -qb main --object-format=sha256'

/** Two commits on main, a branch with a commit of its own, and an identity. */
export async function setUpRepository(project: Scratch, init = 'git init -qb main'): Promise<void> {
  await sh(
    project,
    `${init}; ${identity}
     echo a >a.txt; echo b >b.txt; git add .; git commit -qm first
     git switch -qc idea; echo idea >a.txt; git commit -qam idea; git switch -q main
     echo second >a.txt; git commit -qam second`,
  )
}

/** The files, and all that git itself says of its state. The long status names any merge or rebase under way. */
export async function judge(project: Scratch, directory = project.directory) {
  const git = await sh(
    project,
    `git symbolic-ref -q HEAD || git rev-parse HEAD; git for-each-ref refs/heads refs/tags; git stash list --format='%H %gs'
     git ls-files --stage -t; git --no-optional-locks status; git config --get-regexp '^branch' | sort`,
    directory,
  )
  return { git, files: fingerprint(directory) }
}

/** As `git gc` would in some weeks. */
export async function collectGarbage(project: Scratch): Promise<void> {
  await sh(project, 'git -c gc.reflogExpireUnreachable=now reflog expire --all; git prune --expire=now')
}
