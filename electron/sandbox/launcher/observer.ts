import { createServer } from 'node:net'
import { parentPort, workerData } from 'node:worker_threads'
import { withholdDescriptors } from '../../system/linux.ts'
import { installFilter } from '../monitor/filter.ts'
import { running, serveLaunch } from './serve.ts'

// The thread of the monitor's process that starts unconfined commands. A filter holds for one thread and its children.

withholdDescriptors()
createServer(serveLaunch).listen(workerData as string, () =>
  parentPort!.postMessage(installFilter({ confined: false })),
)

parentPort!.once(
  'message',
  () => void Promise.all(running.values().map((each) => each.end())).then(() => process.exit()),
)
