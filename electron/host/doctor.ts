import { globSync } from 'node:fs'
import { join } from 'node:path'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import type { Check } from '../../shared/contract/host.ts'
import { messageOf } from '../../shared/errors.ts'
import { Provider, type Settings } from '../../shared/settings.ts'
import { listAgents } from '../agents/acp/presets.ts'
import { defaultModel } from '../agents/providers/access.ts'
import { baseUrlOf, providers } from '../agents/providers/catalog.ts'
import type { Agents } from '../agents/supervisor/agents.ts'
import type { Db } from '../db/database.ts'
import { damagedDatabase } from '../db/failures.ts'
import { git } from '../git/run.ts'
import type { Availability } from '../sandbox/availability.ts'
import type { SnapshotId } from '../snapshots/manifest.ts'
import type { Store } from '../snapshots/store.ts'
import { describeLosses } from '../storage/clean-store.ts'
import { projectsWithBackups } from '../storage/clean-up.ts'
import { freeBytes } from '../system/folders.ts'
import { assertWritable } from '../system/home.ts'
import { version } from '../system/version.ts'
import type { HostContext } from './compose.ts'

type Finding = Omit<Check, 'name'>
type Environment = Record<string, string>

const littleRoomBytes = 100e6

const ok = (text: string): Finding => ({ status: 'ok', text })
const warning = (text: string): Finding => ({ status: 'warning', text })
const failed = (text: string): Finding => ({ status: 'failed', text })

/** Checks all that Pleach depends on, as a turn with the caller's environment would find it. It calls no provider. */
export async function examine(context: HostContext, callers: Environment | undefined): Promise<Check[]> {
  const env = callers ?? (await context.environment())
  const { agents, db, home, settingsFile, snapshots } = context
  const { problem } = settingsFile.read()
  const examinations: [string, () => Finding | Promise<Finding>][] = [
    ['runtime', examineRuntime],
    ['git', () => examineGit(home.root)],
    ['sandbox', async () => examineSandbox(await context.sandboxSupport.check(), context.sandboxes.unobserved)],
    ['settings', () => (problem ? failed(problem) : ok(settingsFile.path))],
    ['logs', () => ok(home.logs)],
    ['keychain', () => examineKeychain(agents.keys)],
    ['providers', () => examineProviders(agents.keys, context.settings(), env)],
    ['model', () => examineModel(agents, context.settings(), env)],
    ['agents', () => examineAgents(context.settings(), env)],
    ['data folder', () => examineDataFolder(home.root)],
    ['database', () => examineDatabase(db, home.database)],
    ['trash', async () => ok(megabytes(await context.trash.bytes()))],
  ]
  for (const { projectId, name } of projectsWithBackups(db, home)) {
    const examination = async (): Promise<Finding> =>
      examineStore(await snapshots.store(projectId), db.projects.neededSnapshots(projectId))
    examinations.push([`store of ${name}`, examination])
  }

  const checks: Check[] = []
  for (const [name, examination] of examinations) {
    try {
      checks.push({ name, ...(await examination()) })
    } catch (error) {
      checks.push({ name, ...failed(messageOf(error)) })
    }
  }
  return checks
}

function examineRuntime(): Finding {
  const { node, electron } = process.versions
  const runtime = electron ? `Electron ${electron} (Node ${node})` : `Node ${node}`
  return ok(`Pleach ${version} on ${runtime}, ${process.platform} ${process.arch}`)
}

async function examineGit(folder: string): Promise<Finding> {
  const found = (await git(folder, ['--version'])).stdout.trim()
  const [major = 0, minor = 0] = found.match(/\d+/g)?.map(Number) ?? []
  // `merge-tree --write-tree` came with 2.38.
  return major > 2 || (major === 2 && minor >= 38) ? ok(found) : failed(`${found} is too old. Install 2.38 or later.`)
}

function examineSandbox(found: Availability, unobserved: string | null): Finding {
  if (unobserved)
    return warning(
      `The monitor cannot start (${unobserved}), so a revert asks about every command's changes. It cannot run under another monitor, such as that of a second Pleach.`,
    )
  return 'program' in found
    ? ok(found.program)
    : warning(`${found.problem} Without a sandbox, commands ask first unless they only read. ${found.remedy}`)
}

async function examineKeychain(keys: Agents['keys']): Promise<Finding> {
  const problem = await keys.keychainProblem()
  if (problem === null) return ok('available')
  return warning(
    `There is none, or it is locked (${problem}), so a key typed into the window lasts until Pleach quits. Set keys in the environment.`,
  )
}

async function examineProviders(keys: Agents['keys'], settings: Settings, env: Environment): Promise<Finding> {
  const found: string[] = []
  for (const provider of Provider.options) {
    const key = await keys.find(provider, env)
    const baseUrl = baseUrlOf(provider, settings, env)
    if (key) found.push(`${provider} (key from the ${key.source})`)
    // Only the host's name: an address can hold a password.
    else if (baseUrl && !providers[provider].needsKey)
      found.push(`${provider} (if one runs at ${new URL(baseUrl).host})`)
  }
  return ok(found.join(', '))
}

async function examineModel(agents: Agents, settings: Settings, env: Environment): Promise<Finding> {
  if (defaultModel(settings, env)) return ok((await agents.model(null, env)).id)
  return warning('None is chosen. Pick one in the window or set PLEACH_MODEL; commands and other agents need none.')
}

async function examineAgents(settings: Settings, env: Environment): Promise<Finding> {
  const agents = await listAgents(settings, env)
  const chosen = agents.find(({ id }) => id === settings.agent)
  if (!chosen?.installed) {
    const cure = chosen?.installCommand ? `Run \`${chosen.installCommand}\`` : 'Give its command under "agents"'
    return failed(
      `The settings choose "${settings.agent}", which is not installed. ${cure}, or choose "${builtInAgent}".`,
    )
  }
  return ok(agents.map(({ id, installed }) => (installed ? id : `${id} (not installed)`)).join(', '))
}

function examineDataFolder(folder: string): Finding {
  for (const name of ['.', ...globSync(['stores', 'stores/*', 'worktrees', 'trash', 'logs'], { cwd: folder })])
    assertWritable(join(folder, name))
  const free = freeBytes(folder)
  const text = `${folder}, ${megabytes(free)} free`
  return free > littleRoomBytes
    ? ok(text)
    : warning(`${text}. A turn fails without room for its backup; run \`pleach gc\`.`)
}

function examineDatabase(db: Db, path: string): Finding {
  const faults = db.faults()
  return faults.length === 0 ? ok(`${path}, intact`) : failed(damagedDatabase(path, faults.join('; ')).message)
}

async function examineStore(store: Store, needed: readonly SnapshotId[]): Promise<Finding> {
  const [{ damage, missing }, bytes] = [await store.examine(needed), await store.bytes()]
  if (damage) {
    const fault = bytes === 0 && missing.length > 0 ? 'was deleted or emptied' : `is damaged (${damage})`
    return failed(`${store.directory} ${fault}, so some turns cannot be reverted. Run \`pleach gc\` to repair it.`)
  }
  if (missing.length > 0) return warning(`${megabytes(bytes)}, repaired. ${describeLosses(missing.length)}`)
  return ok(`${megabytes(bytes)}, intact`)
}

function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`
}
