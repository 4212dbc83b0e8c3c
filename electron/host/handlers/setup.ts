import { join } from 'node:path'
import { pick, uniqBy } from 'es-toolkit'
import type { SlashCommand } from '../../../shared/contract/setup.ts'
import { isWanted } from '../../agents/mcp/offer.ts'
import { commandsOf } from '../../agents/mcp/prompts.ts'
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

/** Those of the servers that run. Others that could are started, and `mcp.changed` tells when they have some to add. */
async function promptsIn(
  { db, workspaces, mcpServers }: HostContext,
  { workspaceId, branchId }: { workspaceId: string; branchId?: string },
  { deny, place }: SetupFiles,
): Promise<SlashCommand[]> {
  const workspace = workspaces.get(workspaceId)
  const { record } = workspace
  const wanted = ({ name }: { name: string }): boolean => isWanted({ deny, role: null }, name)
  if (branchId && !db.branches.get(branchId).planning && record.status === 'ready' && record.setup !== 'running')
    await mcpServers.startNew(record, workspace.variables(place.env), wanted)
  return mcpServers
    .of(record)
    .filter((server) => server.state === 'ready' && wanted(server))
    .flatMap(commandsOf)
}

export const setup = handle('setup', {
  list: async (context, input) => (await surveySetup(await placeOf(context, input), { nested: true })).items,
  async commands(context, input) {
    const files = new SetupFiles(await placeOf(context, input))
    readDenyRules(files)
    const commands = (await readCommands(files)).filter(({ forUser }) => forUser)
    const own = commands.map((command) => pick(command, ['name', 'hint', 'description']))
    return uniqBy([...own, ...(await promptsIn(context, input, files))], ({ name }) => name)
  },
})
