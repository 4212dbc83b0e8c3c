import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { configDefaults, defineConfig } from 'vitest/config'

const minute = 60_000

/** The suites that have a folder of their own, and the minutes that one of their tests may take. */
const suites = { e2e: 5, package: 15, live: 10, 'real-agents': 10, soak: 120, pictures: 5 }

const alias = [
  { find: /^.*\/system\/entry-points\.ts$/, replacement: join(import.meta.dirname, 'support', 'entry-points.ts') },
]

export default defineConfig({
  root: join(import.meta.dirname, '..'),
  test: {
    allowOnly: false,
    // Tests wait for children and timers, so it takes one more worker than cores to keep those busy.
    maxWorkers: availableParallelism() + 1,
    provide: { thorough: Boolean(process.env.PLEACH_THOROUGH) },
    // Loading the host anew for each file takes longer than most files' tests.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    globalSetup: 'test/support/global-setup.ts',
    testTimeout: 2 * minute,
    hookTimeout: 2 * minute,
    expect: { poll: { timeout: 30_000 } },
    projects: [
      {
        extends: true,
        test: {
          name: 'core',
          alias,
          include: ['test/**/*.test.ts'],
          exclude: [...configDefaults.exclude, ...Object.keys(suites).map((name) => `test/${name}/**`)],
        },
      },
      ...Object.entries(suites).map(([name, minutes]) => ({
        extends: true as const,
        test: {
          name,
          alias,
          include: [`test/${name}/**/*.test.ts`],
          // Driving a window on a busy machine can lose a race that no user could. The report marks each second try.
          retry: process.env.PLEACH_THOROUGH && ['e2e', 'package'].includes(name) ? 1 : 0,
          testTimeout: minutes * minute,
          hookTimeout: minutes * minute,
        },
      })),
    ],
  },
})
