import { openCheckout, type Checkout } from '../../ship/checkout.ts'
import { commitFiles } from '../../ship/commit.ts'
import { landOnBase } from '../../ship/land.ts'
import { commitMerged } from '../../ship/merged/commit.ts'
import { planMergedCommits, showPlan } from '../../ship/merged/plan.ts'
import { openPullRequest, push } from '../../ship/publish.ts'
import { renameBranch } from '../../ship/rename.ts'
import { expectBase, expectBranch, requireBase, shipStatus } from '../../ship/status.ts'
import { suggestMessage } from '../../ship/suggest-message.ts'
import { abortUpdate, update } from '../../ship/update.ts'
import type { Lease } from '../../workspaces/workspace.ts'
import type { HostContext } from '../compose.ts'
import { handle } from '../implementer.ts'

async function open({ db, environment }: HostContext, workspaceId: string, signal?: AbortSignal): Promise<Checkout> {
  return openCheckout(db, workspaceId, await environment(), signal)
}

/** The checkout is read once the last writer has left it, who may have committed. */
function writing(
  host: HostContext,
  workspaceId: string,
  job: (lease: Lease) => Promise<string>,
): Promise<{ text: string }> {
  return host.workspaces.get(workspaceId).write({}, async (lease) => ({ text: await job(lease) }))
}

export const ship = handle('ship', {
  status: async (host, { workspaceId }) => shipStatus(await open(host, workspaceId)),
  suggestMessage: async (host, { workspaceId, files }, signal) =>
    suggestMessage(host.agents, await open(host, workspaceId, signal), files),
  async commit(host, { workspaceId, files, message, shown, choices }, signal) {
    const chosen = new Map(choices.map(({ path, choice }) => [path, choice]))
    const commit = async (): Promise<string> =>
      commitFiles(expectBranch(await open(host, workspaceId, signal), shown), files, message, chosen)
    return chosen.size > 0 ? writing(host, workspaceId, commit) : { text: await commit() }
  },
  mergedCommits: async (host, { workspaceId }) =>
    showPlan(await planMergedCommits(host.db, host.workspaces.get(workspaceId), await open(host, workspaceId))),
  commitMerged: (host, { workspaceId, shown, ...plan }, signal) =>
    writing(host, workspaceId, async (lease) =>
      commitMerged(host.db, lease, expectBranch(await open(host, workspaceId, signal), shown), plan),
    ),
  update: (host, { workspaceId, shown }, signal) =>
    writing(host, workspaceId, async () => {
      const checkout = await open(host, workspaceId, signal)
      return update(checkout, await requireBase(checkout, shown))
    }),
  abortUpdate: (host, { workspaceId }) =>
    writing(host, workspaceId, async () => abortUpdate(await open(host, workspaceId))),
  async land(host, { workspaceId, shown, method }, signal) {
    const checkout = await open(host, workspaceId, signal)
    return landOnBase(host, checkout, await requireBase(checkout, shown), method)
  },
  async push(host, { workspaceId, shown }, signal) {
    const checkout = await open(host, workspaceId, signal)
    return { text: await push(checkout, await expectBase(checkout, shown)) }
  },
  async rename(host, { workspaceId, name, shown }) {
    return { text: await renameBranch(host.db, expectBranch(await open(host, workspaceId), shown), name) }
  },
  async openPullRequest(host, input, signal) {
    const checkout = await open(host, input.workspaceId, signal)
    return openPullRequest(checkout, await requireBase(checkout, input.shown), input)
  },
})
