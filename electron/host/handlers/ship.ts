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
import { requireTrust, withTrust } from '../../ship/withheld.ts'
import type { Lease } from '../../workspaces/workspace.ts'
import type { HostContext } from '../compose.ts'
import { handle } from '../implementer.ts'

type Report = { text: string }

async function open({ db, environment }: HostContext, workspaceId: string, signal?: AbortSignal): Promise<Checkout> {
  return openCheckout(db, workspaceId, await environment(), signal)
}

/** The checkout is read once the last writer has left it, who may have committed. */
function writing(host: HostContext, workspaceId: string, job: (lease: Lease) => Promise<Report>): Promise<Report> {
  return host.workspaces.get(workspaceId).write({}, job)
}

function hooked(checkout: Checkout, step: () => Promise<string>): Promise<Report> {
  return withTrust(checkout, async () => ({ text: await step() }))
}

export const ship = handle('ship', {
  status: async (host, { workspaceId }) => shipStatus(await open(host, workspaceId)),
  suggestMessage: async (host, { workspaceId, files }, signal) =>
    suggestMessage(host.agents, await open(host, workspaceId, signal), files),
  commit(host, { workspaceId, files, message, shown, choices }, signal) {
    const chosen = new Map(choices.map(({ path, choice }) => [path, choice]))
    const commit = async (): Promise<Report> => {
      const checkout = expectBranch(await open(host, workspaceId, signal), shown)
      return hooked(checkout, () => commitFiles(checkout, files, message, chosen))
    }
    return chosen.size > 0 ? writing(host, workspaceId, commit) : commit()
  },
  mergedCommits: async (host, { workspaceId }) =>
    showPlan(await planMergedCommits(host.db, host.workspaces.get(workspaceId), await open(host, workspaceId))),
  commitMerged: (host, { workspaceId, shown, ...plan }, signal) =>
    writing(host, workspaceId, async (lease) => {
      const checkout = expectBranch(await open(host, workspaceId, signal), shown)
      return hooked(checkout, () => commitMerged(host.db, lease, checkout, plan))
    }),
  update: (host, { workspaceId, shown }, signal) =>
    writing(host, workspaceId, async () => {
      const checkout = await open(host, workspaceId, signal)
      return hooked(checkout, async () => update(checkout, await requireBase(checkout, shown)))
    }),
  abortUpdate: (host, { workspaceId }) =>
    writing(host, workspaceId, async () => ({ text: await abortUpdate(await open(host, workspaceId)) })),
  async land(host, { workspaceId, shown, method }, signal) {
    const checkout = await open(host, workspaceId, signal)
    return withTrust(checkout, async () => landOnBase(host, checkout, await requireBase(checkout, shown), method))
  },
  async push(host, { workspaceId, shown }, signal) {
    const checkout = await open(host, workspaceId, signal)
    return hooked(checkout, async () => push(checkout, await expectBase(checkout, shown)))
  },
  async rename(host, { workspaceId, name, shown }) {
    return { text: await renameBranch(host.db, expectBranch(await open(host, workspaceId), shown), name) }
  },
  async openPullRequest(host, input, signal) {
    const checkout = await open(host, input.workspaceId, signal)
    await requireTrust(checkout)
    return openPullRequest(checkout, await requireBase(checkout, input.shown), input)
  },
})
