import type { CheckResult } from '../../shared/checks.ts'
import type { CheckOptions } from '../../shared/contract/checks.ts'
import type { Db } from '../db/database.ts'
import type { Checks } from './checks.ts'
import { chooseCommand } from './command.ts'
import type { Subject } from './subject.ts'

/** Runs the check that the user asks for. */
export async function checkAsAsked(
  { db, checks }: { readonly db: Db; readonly checks: Checks },
  subject: Subject,
  options: CheckOptions,
  signal?: AbortSignal,
): Promise<CheckResult> {
  const command = await chooseCommand(db, db.sessions.projectIdOf(subject.branch), options)
  return checks.run(subject, { command, again: options.again, env: options.env, signal })
}
