import { openCheckout } from '../../ship/checkout.ts'
import { commitFiles } from '../../ship/commit.ts'
import { land } from '../../ship/land.ts'
import { openPullRequest, push } from '../../ship/publish.ts'
import { shipStatus } from '../../ship/status.ts'
import { suggestMessage } from '../../ship/suggest-message.ts'
import { abortUpdate, update } from '../../ship/update.ts'
import { implementer } from '../implementer.ts'

const calls = implementer.ship

export const ship = {
  status: calls.status.handler(async ({ input, context, signal }) =>
    shipStatus(await openCheckout(context, input.workspaceId, signal)),
  ),
  suggestMessage: calls.suggestMessage.handler(async ({ input, context, signal }) =>
    suggestMessage(context, await openCheckout(context, input.workspaceId, signal), input.files),
  ),
  commit: calls.commit.handler(async ({ input, context, signal }) => ({
    text: await commitFiles(await openCheckout(context, input.workspaceId, signal), input.files, input.message),
  })),
  update: calls.update.handler(async ({ input, context, signal }) => ({
    text: await update(context, await openCheckout(context, input.workspaceId, signal)),
  })),
  abortUpdate: calls.abortUpdate.handler(async ({ input, context, signal }) => ({
    text: await abortUpdate(context, await openCheckout(context, input.workspaceId, signal)),
  })),
  land: calls.land.handler(async ({ input, context, signal }) => ({
    text: await land(context, await openCheckout(context, input.workspaceId, signal), input.method),
  })),
  push: calls.push.handler(async ({ input, context, signal }) => ({
    text: await push(await openCheckout(context, input.workspaceId, signal)),
  })),
  openPullRequest: calls.openPullRequest.handler(async ({ input, context, signal }) =>
    openPullRequest(await openCheckout(context, input.workspaceId, signal), input),
  ),
}
