import { changeWorkspace } from '../../db/workspaces.ts'
import { requireBase } from '../../ship/base.ts'
import { openCheckout, type Checkout } from '../../ship/checkout.ts'
import { commitFiles } from '../../ship/commit.ts'
import { landOnBase } from '../../ship/land.ts'
import { openPullRequest, push } from '../../ship/publish.ts'
import { renameBranch } from '../../ship/rename.ts'
import { expectBase, expectBranch, shipStatus } from '../../ship/status.ts'
import { suggestMessage } from '../../ship/suggest-message.ts'
import { abortUpdate, update } from '../../ship/update.ts'
import type { HostContext } from '../compose.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.ship

interface Call {
  readonly input: { readonly workspaceId: string }
  readonly context: HostContext
  readonly signal?: AbortSignal
}

async function open({ input, context, signal }: Call): Promise<Checkout> {
  return openCheckout(context.db, input.workspaceId, await context.environment(), signal)
}

/** The checkout is read once the last writer has left it, who may have committed. */
async function writing(call: Call, job: (checkout: Checkout) => Promise<string>): Promise<{ text: string }> {
  return {
    text: await call.context.workspaces.get(call.input.workspaceId).write({}, async () => job(await open(call))),
  }
}

export const ship = {
  status: calls.status.handler(async (call) => shipStatus(await open(call))),
  suggestMessage: calls.suggestMessage.handler(async (call) =>
    suggestMessage(call.context.agents, await open(call), call.input.files),
  ),
  commit: calls.commit.handler(async (call) => {
    const { files, message, shown } = call.input
    const choices = new Map(call.input.choices.map(({ path, choice }) => [path, choice]))
    const commit = (checkout: Checkout): Promise<string> =>
      commitFiles(expectBranch(checkout, shown), files, message, choices)
    return choices.size > 0 ? writing(call, commit) : { text: await commit(await open(call)) }
  }),
  update: calls.update.handler((call) =>
    writing(call, async (checkout) =>
      update(checkout, requireBase(checkout, await expectBase(checkout, call.input.shown))),
    ),
  ),
  abortUpdate: calls.abortUpdate.handler((call) => writing(call, abortUpdate)),
  land: calls.land.handler(async (call) => {
    const checkout = await open(call)
    const base = requireBase(checkout, await expectBase(checkout, call.input.shown))
    return landOnBase(call.context, checkout, base, call.input.method)
  }),
  push: calls.push.handler(async (call) => {
    const checkout = await open(call)
    return { text: await push(checkout, await expectBase(checkout, call.input.shown)) }
  }),
  rename: calls.rename.handler(async (call) => {
    const { workspaceId, name, shown } = call.input
    const text = await renameBranch(call.context.db, expectBranch(await open(call), shown), name)
    changeWorkspace(call.context.db, workspaceId, { branch: name })
    return { text }
  }),
  openPullRequest: calls.openPullRequest.handler(async (call) => {
    const checkout = await open(call)
    return openPullRequest(checkout, requireBase(checkout, await expectBase(checkout, call.input.shown)), call.input)
  }),
}
