import { setTimeout as sleep } from 'node:timers/promises'
import type { ApproveMode } from '../../shared/settings.ts'
import type { BranchRecord } from '../db/branches.ts'
import { workspaceOf } from '../graph/branch-files.ts'
import { choicesOf } from '../graph/sessions.ts'
import type { Variables } from '../system/environment.ts'
import type { Uses } from './needs.ts'

type WarmNeeds = Uses<'db' | 'agents' | 'sandboxes' | 'workspaces' | 'settings' | 'environment' | 'leaving'>

/** A first snapshot that ends sooner leaves no time to use. */
const quickScanMs = 150

/**
 * Begins a workspace's first snapshot, and while that runs starts what the branch's turn would otherwise start after it.
 * Nobody waits for it. Should any of it fail, the turn meets the same cause.
 */
export function warmUp(needs: WarmNeeds, branch: BranchRecord, turn?: { env: Variables; approve: ApproveMode }): void {
  const { db, agents, sandboxes, workspaces, settings, environment, leaving } = needs
  const record = workspaceOf(db, branch)
  if (record?.status !== 'ready') return
  const workspace = workspaces.get(record.id)
  const besideScan = async (): Promise<unknown> => {
    const { firstScan } = await workspace.tracker()
    if (await Promise.race([firstScan.then(() => true), sleep(quickScanMs, false, { ref: false })])) return null
    const { env, approve } = turn ?? { ...choicesOf(db, branch, settings()), env: await environment() }
    agents.warm(record.directory)
    await workspace.claimPorts()
    // Its processes may have been ended meanwhile, for a removal or a reset.
    if (leaving.aborted || workspace.progress || workspace.record.status !== 'ready') return null
    const sandbox = approve === 'auto' && sandboxes.of(workspace.record).startAhead(workspace.variables(env))
    return Promise.allSettled([sandbox, workspace.gitState()])
  }
  void Promise.allSettled([besideScan()])
}
