import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { once } from 'es-toolkit'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import type { Routing } from '../processes/route.ts'
import type { Variables } from '../system/environment.ts'
import { newId } from '../system/ids.ts'
import { sandboxVariables } from './environment.ts'
import type { SandboxNeeds } from './needs.ts'
import { gitFoldersOf } from './plan-layout.ts'
import { startSandbox } from './start.ts'

/** A sandbox for one service. It is apart from the workspace's, so no command sees it and no turn answers for it. */
export interface ReadOnlySandbox extends Routing {
  /** Its enclosure's. */
  readonly id: string
  readonly close: () => Promise<void>
}

/** It cannot write in the workspace, and reaches no host but the user's registries. */
export async function startReadOnly(
  needs: SandboxNeeds,
  record: WorkspaceRecord,
  env: Variables,
): Promise<ReadOnlySandbox> {
  const copies = join(needs.folder(), newId())
  const temporary = join(copies, 'tmp')
  const started = await startSandbox(needs, record, {
    env,
    copies,
    temporary,
    git: gitFoldersOf(record.directory),
    guarded: [record.directory],
    runsLater: [],
    judgeHost: async (host) => `A service of the workspace may not reach ${host}.`,
    // They are for a command's model, which the workspace's own sandbox tells.
    remark: () => {},
  })
  const { enclosure, monitor } = started
  const proxyUrl = `http://127.0.0.1:${enclosure.proxyPort}`
  const own = sandboxVariables(env, { proxyUrl, temporary: monitor ? '/tmp' : temporary })
  return {
    id: enclosure.id,
    route: { socket: enclosure.socket, tag: needs.nextTag(), env: { ...own, ...started.env } },
    realPid: async (inner) => (monitor ? monitor.calls.realPid(enclosure.id, inner) : inner),
    close: once(async () => {
      await enclosure.close()
      started.release()
      await Promise.allSettled([monitor?.calls.forget(enclosure.id)])
      await rm(copies, { recursive: true, force: true, maxRetries: 3 })
    }),
  }
}
