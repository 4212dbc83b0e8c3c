import { pickBy } from 'es-toolkit'
import { PleachError } from '../../shared/errors.ts'
import { portsEach } from '../../shared/ports.ts'
import { ProjectCommands } from '../../shared/projects.ts'
import type { Surroundings } from '../agents/turn.ts'
import type { Db } from '../db/database.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import { installOffer } from '../workspaces/dependencies/lock-notes.ts'
import { effectiveSettings } from '../workspaces/projects/settings.ts'
import { proposeCommands } from '../workspaces/setup/propose.ts'
import { setupFailure } from '../workspaces/setup/setup.ts'

export async function surroundingsOf(db: Db, workspace: WorkspaceRecord): Promise<Surroundings> {
  const { id, projectId, kind, branch, directory, port, message } = workspace
  // A mistake in `.pleach.json` is on show in the window, and must not stop the turn that would correct it.
  const inForce = await effectiveSettings(db, projectId).catch((error: unknown) => {
    if (error instanceof PleachError) return db.projects.settingsOf(projectId)
    throw error
  })
  return {
    kind,
    branch,
    ports: [port, port + portsEach - 1],
    commands: ProjectCommands.parse({ ...proposeCommands(directory), ...pickBy(inForce, Boolean) }),
    copies: db.copies
      .all()
      .flatMap((copy) => (copy.workspaceId === id ? copy.path : []))
      .toSorted(),
    install: installOffer(db, workspace),
    // A failed set-up is news of its own.
    warnings: setupFailure(workspace) ? null : message,
  }
}
