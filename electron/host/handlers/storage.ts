import { cleanUp, storageUsage } from '../../storage/clean-up.ts'
import { implementer } from '../implementer.ts'

export const storage = {
  usage: implementer.storage.usage.handler(({ context }) => storageUsage(context, context.spares)),
  clean: implementer.storage.clean.handler(({ context, signal }) => cleanUp(context, signal)),
}
