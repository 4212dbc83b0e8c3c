import { relative } from 'node:path'
import { excerptOf } from '../../shared/check-text.ts'
import { hasCode, PleachError } from '../../shared/errors.ts'
import type { Place } from '../agents/consent/only-reads.ts'
import { withoutProviderKeys } from '../agents/providers/key-variables.ts'
import type { CheckCalls } from '../agents/turn.ts'
import { bisectWith } from '../checks/bisect/bisect.ts'
import type { Ask } from '../checks/checks.ts'
import { chooseCommand } from '../checks/command.ts'
import { branchSubject } from '../checks/subject.ts'
import { listNames } from '../graph/file-lists.ts'
import { netChanges } from '../graph/manifests.ts'
import type { Message } from './message.ts'
import type { Uses } from './needs.ts'
import { showChanges } from './team/reports.ts'
import type { Waits } from './waits.ts'

type CheckNeeds = Uses<'db' | 'files' | 'operations' | 'checks' | 'events' | 'agents'>

/** The checks that a model asks for, on its own branch. */
export function checkCalls(needs: CheckNeeds, message: Message, { root, cwd }: Place, waits: Waits): CheckCalls {
  const { checks } = needs
  const { branchId } = message.input
  return {
    async checkTerms(command) {
      const line = command ?? (await projectsLine(needs, branchId))
      return { line, isConfined: await checks.confines(await branchSubject(needs, branchId)) }
    },
    async runCheck({ callId, kind, line, isProjects, again }) {
      const command = { line, subfolder: isProjects ? '' : relative(root, cwd) }
      const ask = { command, again, env: withoutProviderKeys(message.runner.env), signal: waits.signalOf(callId) }
      if (kind === 'bisect') return findBreak(needs, branchId, ask)
      const result = await checks.run(await branchSubject(needs, branchId), ask)
      const verdict = result.passed ? 'passes' : result.conclusive ? 'fails' : 'came to no result'
      const stored = result.reused ? ' That is the stored result for these files.' : ''
      return `\`${line}\` ${verdict}.${stored}\n${excerptOf(result)}`.trimEnd()
    },
  }
}

async function projectsLine({ db }: CheckNeeds, branchId: string): Promise<string> {
  try {
    return (await chooseCommand(db, db.sessions.projectIdOf(db.branches.get(branchId)))).line
  } catch (error) {
    if (!hasCode(error, 'RefusedError', 'UntrustedProjectError')) throw error
    const why = hasCode(error, 'RefusedError') ? 'names no check' : 'has a check that the user has not trusted'
    throw new PleachError('RefusedError', `This project ${why}. Give a \`command\`.`, { cause: error })
  }
}

async function findBreak(
  needs: CheckNeeds,
  branchId: string,
  ask: Required<Omit<Ask, 'inBackground'>>,
): Promise<string> {
  const { db } = needs
  const found = await bisectWith(needs, branchId, ask)
  if (found.status === 'passes') return found.text
  const branch = db.branches.get(branchId)
  const commit = db.commits.find(found.id)
  // Another session's turn is named, and no more.
  const changes = commit?.sessionId === branch.sessionId ? netChanges(db.manifests.of(commit.id)) : []
  return [
    found.text,
    found.files.length > 0 && `Files that changed there: ${listNames(found.files)}`,
    `The first failure:\n${excerptOf(found)}`,
    await showChanges(needs, branch, changes, ask),
  ]
    .filter(Boolean)
    .join('\n')
}
