import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { flagsFor, readyElectron } from './runtime.ts'
import { userEnvironment } from './user-environment.ts'

const app = resolve(join(process.env.PLEACH_OUT ?? 'out', 'main', 'app.js'))
// Without bubblewrap Pleach still works, and says what it lacks, so only one who can install it is held up for it.
const electron = readyElectron(process.getuid?.() === 0 && existsSync('/usr/bin/apt-get') ? ['bwrap'] : [])
const { status } = spawnSync(electron, [app, ...flagsFor(electron), ...process.argv.slice(2)], {
  // npm runs scripts in the package's folder, but a relative path is meant from where the user typed it.
  cwd: process.env.INIT_CWD,
  env: userEnvironment(),
  stdio: 'inherit',
})
process.exitCode = status ?? 1
