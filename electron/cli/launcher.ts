#!/usr/bin/env node
// The one file that has to run on an old Node: it loads nothing else until it has a runtime that is new enough.
import { spawn, spawnSync } from 'node:child_process'
import module from 'node:module'
import { constants } from 'node:os'
import { delimiter, isAbsolute, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const neededMajor = 24

function isNewEnough(version: string): boolean {
  return Number.parseInt(version) >= neededMajor
}

/** The `node` package that is installed with Pleach, or else any suitable Node on PATH. */
function findNewerNode(): string | undefined {
  const packageFolders = module.createRequire(import.meta.url).resolve.paths('node/package.json') ?? []
  return [...packageFolders.map((folder) => join(folder, 'node', 'bin')), ...(process.env.PATH ?? '').split(delimiter)]
    .map((folder) => join(folder, process.platform === 'win32' ? 'node.exe' : 'node'))
    .filter((node) => isAbsolute(node))
    .find((node) => isNewEnough(spawnSync(node, ['--version'], { encoding: 'utf8' }).stdout?.slice(1) ?? ''))
}

function runAgainOn(node: string): void {
  const child = spawn(node, [fileURLToPath(import.meta.url), ...process.argv.slice(2)], { stdio: 'inherit' })
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal))
  child.on('exit', (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status))
}

function refuse(): void {
  const message = `Pleach needs Node ${neededMajor} or later, and this is Node ${process.versions.node}. Install a newer Node and try again.`
  if (process.argv.includes('--json')) console.log(JSON.stringify({ error: { code: 'HostError', message } }))
  else console.error(message)
  process.exitCode = 1
}

if (isNewEnough(process.versions.node)) {
  module.enableCompileCache()
  await import('./main.ts')
} else {
  const node = findNewerNode()
  if (node) runAgainOn(node)
  else refuse()
}
