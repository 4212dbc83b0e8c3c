import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { build } from 'vite'
import type { TestProject } from 'vitest/node'
import { bundleOptions } from '../../build/bundles.ts'
import { entryPoints } from '../../electron/system/entry-points.ts'

declare module 'vitest' {
  interface ProvidedContext {
    bundles: string
  }
}

const ramDisk = '/dev/shm'
const neededBytes = 4 * 1024 ** 3

/** Tests start thousands of processes, and a bundle starts in a quarter of the time of its sources. */
export default async function setUp(project: TestProject): Promise<() => void> {
  if (!process.env.TMPDIR && isRamDiskUsable()) process.env.TMPDIR = ramDisk
  const compiled = mkdtempSync(join(tmpdir(), 'pleach-compiled-'))
  process.env.NODE_COMPILE_CACHE = compiled

  // Inside the checkout, so that the bundles find the native packages.
  const cache = join(project.config.root, '.cache')
  mkdirSync(cache, { recursive: true })
  const outDir = mkdtempSync(join(cache, 'bundles-'))
  await build({
    configFile: false,
    logLevel: 'error',
    ssr: { noExternal: true },
    build: { ssr: true, outDir, target: 'node24', rolldownOptions: bundleOptions(entryPoints) },
  })
  project.provide('bundles', outDir)

  return () => {
    for (const folder of [compiled, outDir]) rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }
}

/** In a container it is often tiny, or forbids running programs, which hooks and stand-in commands need. */
function isRamDiskUsable(): boolean {
  if (!existsSync(ramDisk)) return false
  const { bavail, bsize } = statfsSync(ramDisk)
  if (bavail * bsize < neededBytes) return false
  const program = join(ramDisk, `pleach-probe-${process.pid}`)
  writeFileSync(program, '#!/bin/sh\n', { mode: 0o700 })
  const { status } = spawnSync(program)
  rmSync(program)
  return status === 0
}
