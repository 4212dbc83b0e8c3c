import { spawnSync } from 'node:child_process'
import { join, resolve } from 'node:path'
import { flagsFor, readyElectron } from './runtime.ts'
import { userEnvironment } from './user-environment.ts'

const app = resolve(join(process.env.PLEACH_OUT ?? 'out', 'main', 'app.js'))
const electron = readyElectron()
const { status } = spawnSync(electron, [app, ...flagsFor(electron), ...process.argv.slice(2)], {
  // npm runs scripts in the package's folder, but a relative path is meant from where the user typed it.
  cwd: process.env.INIT_CWD,
  env: userEnvironment(),
  stdio: 'inherit',
})
process.exitCode = status ?? 1
