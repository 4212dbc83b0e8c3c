import { Agents } from '../../electron/agents/supervisor/agents.ts'
import { Db } from '../../electron/db/database.ts'
import { Events } from '../../electron/system/events.ts'
import { openHome } from '../../electron/system/home.ts'
import { Settings } from '../../shared/settings.ts'

// A host for a test to kill: it runs each argument as a command in the current folder.

const home = openHome(process.env)
const env = process.env as Record<string, string>
const agents = new Agents({
  home,
  db: Db.open(home.database)!,
  events: new Events(),
  settings: () => Settings.parse({}),
  background: () => {},
})
for (const command of process.argv.slice(2)) await agents.runCheck({ command, cwd: process.cwd(), env })
