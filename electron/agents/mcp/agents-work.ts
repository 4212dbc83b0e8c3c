import { resolve } from 'node:path'
import { isAmong, type NamedText } from '../../../shared/projects.ts'
import type { Db } from '../../db/database.ts'
import type { WorkspaceRecord } from '../../db/workspaces.ts'
import { projectFileTest } from '../../git/project-folders.ts'
import { maskSecrets } from '../secrets.ts'
import { targetOf, type Definition } from './definitions.ts'
import { secretsOf } from './entry.ts'

// A server starts by itself and outside the sandbox. In a workspace, `npx`, `uv run`, an import or a version manager
// would run what a command has put there. Which files a program loads cannot be known, so any write counts.

export const awaitsConsent =
  'it would run outside the sandbox, and may load what agents have written in the project. Review it in the project\'s settings, or with "pleach trust --dry-run".'

/** What the user must trust before the server starts in this workspace. Null if they have, or need not. */
export function consentFor(
  db: Db,
  { projectId, directory }: WorkspaceRecord,
  definition: Definition,
): NamedText | null {
  const { name, source, written, unused } = definition
  if (unused && unused.state !== 'untrusted') return null
  if (written?.type !== 'stdio' || !db.projects.haveAgentsWritten(projectId)) return null
  // A variable in its folder may stand for the workspace.
  const isInProject = (cwd: string): boolean =>
    cwd.includes('${') || projectFileTest(directory)(resolve(directory, cwd))
  if (source !== 'project' && !(written.cwd && isInProject(written.cwd))) return null
  const consent = {
    name: `The MCP server ${name}, now that agents have written in the project`,
    text: `${maskSecrets(targetOf(written), secretsOf(written))}\n  runs outside the sandbox, and may load their files`,
  }
  return isAmong(db.trustedTexts.of(projectId), consent) ? null : consent
}
