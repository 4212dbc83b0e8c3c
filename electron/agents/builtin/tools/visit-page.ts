import { existsSync } from 'node:fs'
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { attempt } from 'es-toolkit'
import pLimit from 'p-limit'
import { launch } from '../../../processes/launch.ts'
import { unlessAborted } from '../../../system/abort.ts'
import { electronPath, sandboxFlags } from '../../../system/electron-runtime.ts'
import { visitFiles, visitSwitch, type VisitReport, type VisitRequest } from '../../../system/page-visit.ts'
import type { SharedCall } from './tool.ts'

const longestVisitSeconds = 90
/** Each is a whole browser. */
const fewAtOnce = pLimit(2)

/** Loads a page in an Electron process of its own, which needs neither the window nor a display, and keeps nothing. */
export function visitPage(request: VisitRequest, { host, signal }: SharedCall): Promise<VisitReport> {
  return fewAtOnce(async () => {
    signal.throwIfAborted()
    const app = appCommand()
    const folder = await mkdtemp(join(tmpdir(), 'pleach-visit-'))
    try {
      await writeFile(join(folder, visitFiles.request), JSON.stringify(request))
      const command = [...app, `--${visitSwitch}=${folder}`]
      const spec = { command, cwd: folder, env: process.env, owner: host, asApp: true }
      const { exited, end, lastErrors } = launch(spec, ['ignore', 'ignore', 'pipe'])
      const timeUp = AbortSignal.timeout(longestVisitSeconds * 1000)
      const { status, how } = await unlessAborted(exited, AbortSignal.any([signal, timeUp]))
        .catch(() => ({ status: null, how: `gave no answer within ${longestVisitSeconds} seconds` }))
        .finally(() => end())
      if (status !== 0) throw new Error(`The browser ${how}. Check the page with curl instead.\n${lastErrors()}`)
      return JSON.parse(await readFile(join(folder, visitFiles.report), 'utf8')) as VisitReport
    } finally {
      await rm(folder, { recursive: true, force: true, maxRetries: 5 })
    }
  })
}

function appCommand(): string[] {
  // The packaged app knows its script, and takes this for one more argument.
  const script = join(import.meta.dirname, 'app.js')
  // A command line may be installed without the package.
  const [, program] = attempt(() => (process.versions.electron ? process.execPath : electronPath()))
  if (!program || !existsSync(program)) {
    throw new Error(
      'Screenshots need Electron, which is not on this machine. Opening the window once, with `pleach .`, installs it. Check the page with curl instead.',
    )
  }
  return [program, script, ...sandboxFlags, ...(process.platform === 'linux' ? ['--ozone-platform=headless'] : [])]
}
