import { join } from 'node:path'
import { createServer } from 'electron-vite'
import { flagsFor, readyElectron } from './runtime.ts'
import { userEnvironment } from './user-environment.ts'

const electron = readyElectron()
process.env.ELECTRON_EXEC_PATH = electron
process.env = userEnvironment()
process.env.ELECTRON_ENTRY = join(process.env.PLEACH_OUT ?? 'out', 'main', 'app.js')
process.env.ELECTRON_CLI_ARGS = JSON.stringify([...flagsFor(electron), ...process.argv.slice(2)])

await createServer({ configFile: 'build/electron.vite.config.ts', build: { watch: {} } }, {})
