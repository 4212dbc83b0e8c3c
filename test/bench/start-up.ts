import { join } from 'node:path'
import { execa } from 'execa'
import { electronOrFallback } from '../../build/runtime.ts'
import { sandboxFlags } from '../../electron/system/electron-runtime.ts'
import { startDisplay } from '../support/display.ts'
import type { Setting } from './contender.ts'
import type { Options } from './options.ts'
import { built, newHome } from './pleach.ts'
import type { Row } from './report.ts'
import { generateRepository } from './repository.ts'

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
  const directory = await generateRepository(setting.scratch, small)
  const samples: number[] = []
  const bare: number[] = []
  for (let round = 0; round <= rounds; round++) {
    bare.push(await timeStart(directory, env))
    samples.push(await timeStart(directory, { ...env, PROBE_APP: join(built, 'app.js') }))
  }
  display.close()
  // The first round makes the profile and fills the caches of both.
  const against = { name: 'a bare window', samples: bare.slice(1) }
  yield {
    work: `start to a session's message box, ${small} files`,
    unit: 'ms',
    samples: samples.slice(1),
    against,
    atMost: 1.5,
  }
}
