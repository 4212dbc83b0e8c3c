import { join } from 'node:path'
import { pick } from 'es-toolkit'
import { readCommands } from '../../agents/setup/commands.ts'
import { readDenyRules } from '../../agents/setup/deny-rules.ts'
import { SetupFiles } from '../../agents/setup/files.ts'
import { setupPlace } from '../../agents/setup/place.ts'
import { surveySetup } from '../../agents/setup/survey.ts'
import type { SetupPlace } from '../../agents/setup/types.ts'
import type { Variables } from '../../system/environment.ts'
import type { HostContext } from '../compose.ts'
import { handle } from '../implementer.ts'

async function placeOf(
  { db, environment }: HostContext,
  {
    workspaceId,
    branchId,
    subfolder,
    env,
  }: { workspaceId: string; branchId?: string; subfolder?: string; env?: Variables },
): Promise<SetupPlace> {
  const workspace = db.workspaces.get(workspaceId)
  const named = subfolder ?? (branchId ? db.sessions.get(db.branches.get(branchId).sessionId).subfolder : '')
  return setupPlace(db, workspace, { env: await environment(env), cwd: join(workspace.directory, named), branchId })
}

export const setup = handle('setup', {
  list: async (context, input) => (await surveySetup(await placeOf(context, input), { nested: true })).items,
  async commands(context, input) {
    const files = new SetupFiles(await placeOf(context, input))
    readDenyRules(files)
    const commands = (await readCommands(files)).filter(({ forUser }) => forUser)
    return commands.map((command) => pick(command, ['name', 'hint', 'description']))
  },
})
