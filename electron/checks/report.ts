import { excerptOf } from '../../shared/check-text.ts'
import { messageOf } from '../../shared/errors.ts'
import type { Ask, Checks } from './checks.ts'
import { projectCheck, untrustedCheck } from './command.ts'
import { branchSubject, type SubjectNeeds } from './subject.ts'

/** What a sub-agent's parent is told of its check. Null where the project has none. */
export async function reportOnCheck(
  needs: SubjectNeeds & { readonly checks: Checks },
  branchId: string,
  ask: Pick<Ask, 'env' | 'signal'>,
): Promise<string | null> {
  const { db, checks } = needs
  try {
    const { command, withheld } = await projectCheck(db, db.sessions.projectIdOf(db.branches.get(branchId)))
    if (!command && withheld) throw untrustedCheck(withheld)
    if (!command) return null
    const result = await checks.runUnasked(await branchSubject(needs, branchId), { ...ask, command })
    const check = `The project's check, \`${command.line}\`,`
    if (result.status === 'held') return `${check} was not run. ${result.output}`
    if (result.passed) return `${check} passes on its files.`
    return `${check} ${result.conclusive ? 'fails' : 'came to no result'} on its files:\n${excerptOf(result)}`
  } catch (error) {
    return `Its files were not checked. ${messageOf(error)}`
  }
}
