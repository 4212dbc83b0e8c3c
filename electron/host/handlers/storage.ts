import { cleanUp, storageUsage } from '../../storage/clean-up.ts'
import { handle } from '../implementer.ts'

export const storage = handle('storage', {
  usage: (context) => storageUsage(context, context.spares),
  clean: (context, _input, signal) => cleanUp(context, signal),
})
