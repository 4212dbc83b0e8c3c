import { join } from 'node:path'
import { execa } from 'execa'
import { electronOrFallback } from '../../build/runtime.ts'
import { sandboxFlags } from '../../electron/system/electron-runtime.ts'
import { startDisplay } from '../support/display.ts'
import type { Setting } from './contender.ts'
import type { Options } from './options.ts'
import { built, newHome } from './pleach.ts'
import type { Row } from './report.ts'

/** Without Playwright, whose own start would pad both sides and flatter the ratio. */
async function timeStart(directory: string, env: Record<string, string>): Promise<number> {
  const args = [join(import.meta.dirname, 'start-probe.ts'), ...sandboxFlags, '--disable-gpu', directory]
  const start = Date.now()
  const { stdout } = await execa(electronOrFallback(), args, { env, timeout: 120_000 })
  return Number(stdout) - start
}

export async function* startUp(setting: Setting, { small, rounds }: Options): AsyncGenerator<Row> {
  const display = await startDisplay()
  const env = { ...(await newHome(setting)), ...display.env }
  const { directory } = await setting.repository('ours', small)
  const samples: number[] = []
  const bare: number[] = []
  for (let round = 0; round < 2 + 4 * rounds; round++) {
    bare.push(await timeStart(directory, env))
    samples.push(await timeStart(directory, { ...env, PROBE_APP: join(built, 'app.js') }))
  }
  display.close()
  // The first two starts make the profile and fill the caches of both.
  const against = { name: 'a bare window', samples: bare.slice(2) }
  yield {
    work: `start to a session's message box, ${small} files`,
    unit: 'ms',
    samples: samples.slice(2),
    against,
    atMost: 1.3,
  }
}
