import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { test as base, vi } from 'vitest'
import { readAddress, type Address } from '../../electron/client/address.ts'
import { openHome } from '../../electron/system/home.ts'
import { pleach } from './cli.ts'
import { adoptEnvironment } from './project.ts'
import { Scratch } from './scratch.ts'

/** A scratch project with no host yet. Any that the test leaves running is stopped. */
export const test = base.extend<{ scratch: Scratch }>({
  scratch: async ({}, use) => {
    const scratch = new Scratch()
    adoptEnvironment(scratch)
    await use(scratch)
    if (addressOf(scratch)) await pleach(scratch, 'stop')
    vi.unstubAllEnvs()
    await scratch.remove()
  },
})

export function addressOf(scratch: Scratch): Address | null {
  return readAddress(openHome(scratch.env))
}

/** `pleach serve` in a process of its own, once it listens. */
export async function serve(
  scratch: Scratch,
  ...args: string[]
): Promise<{ url: string; token: string; child: ReturnType<typeof pleach> }> {
  const child = pleach(scratch, 'serve', '--json', ...args)
  const [line] = await once(createInterface({ input: child.stdout }), 'line')
  return { ...JSON.parse(line), child }
}

/** For `expect.poll`, on a machine that may be busy. */
export const patiently = { timeout: 60_000 }
