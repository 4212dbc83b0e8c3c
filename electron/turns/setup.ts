import { basename, dirname } from 'node:path'
import { uniq } from 'es-toolkit'
import { readCommands } from '../agents/setup/commands.ts'
import { refusalBy } from '../agents/setup/deny-paths.ts'
import { ruleAgainstRequest } from '../agents/setup/deny-requests.ts'
import { addDenyRule, readDenyRules } from '../agents/setup/deny-rules.ts'
import { expand } from '../agents/setup/expand.ts'
import { SetupFiles } from '../agents/setup/files.ts'
import { Guides } from '../agents/setup/guides.ts'
import { readRoles } from '../agents/setup/roles.ts'
import type { SetupPlace, TurnSetup } from '../agents/setup/types.ts'
import type { ApprovalRequest, TurnHost } from '../agents/turn.ts'
import type { CommitOf } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { Message } from './message.ts'

export interface LoadedSetup {
  readonly guidesFor: TurnHost['guidesFor']
  readonly rules: Pick<TurnSetup, 'deny' | 'role'>
  /** Only the built-in agent gets it. Another reads its own. */
  readonly given?: TurnSetup
  /** Null unless a deny rule forbids the request. */
  refusalOf(request: ApprovalRequest): Promise<string | null>
}

/** Reads the user's set-up as a turn starts, and stores what a slash command in its prompt stands for. */
export async function loadSetup(
  db: Db,
  turn: CommitOf<'turn'>,
  message: Message,
  place: SetupPlace,
): Promise<LoadedSetup> {
  const files = new SetupFiles(place)
  const guides = new Guides(files, message.runner.model?.contextWindow)
  const { role = null } = db.branches.get(turn.branchId)
  if (!message.runner.command) readDenyRules(files)
  for (const rule of role?.withheld ?? []) addDenyRule(files, rule, `the definition of ${role?.name}`, place.root)
  const calls: LoadedSetup = {
    rules: { deny: files.deny, role },
    guidesFor: (paths) => guides.forPaths(paths),
    async refusalOf(request) {
      const rule = await ruleAgainstRequest(files.deny, request)
      return rule ? refusalBy(rule) : null
    },
  }
  if (!message.runner.model) return calls

  const commands = await readCommands(files)
  const usable = commands.filter(({ forModel, forUser }) => (message.lead ? forModel : forUser))
  const expansion = expand(turn.prompt, usable, place.root)
  if (expansion) {
    db.commits.update(turn.id, { expansion: expansion.text })
    message.runner = { ...message.runner, expansion: expansion.text }
  }
  const skills = commands.filter(({ kind }) => kind === 'skill')
  const given = {
    guides: await guides.atStart(),
    skills: skills
      .filter(({ forModel }) => forModel)
      .map(({ name, description, real }) => ({ name, description, path: real })),
    // A SKILL.md that is a link to some other file does not open the folder around that file.
    readable: skills.map(({ real }) => (basename(real) === 'SKILL.md' ? dirname(real) : real)),
    roles: await readRoles(files, commands),
    role,
    deny: files.deny,
    commandLines: expansion?.commandLines ?? [],
    warnings: uniq(files.warnings),
  }
  return { ...calls, given }
}
