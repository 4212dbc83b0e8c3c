import type { Check } from '../../shared/contract/host.ts'
import { messageOf } from '../../shared/errors.ts'
import { Provider } from '../../shared/settings.ts'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { listAgents } from '../agents/acp/presets.ts'
import { defaultModel } from '../agents/providers/access.ts'
import { baseUrlOf, providers } from '../agents/providers/catalog.ts'
import { git } from '../git/run.ts'
import { projectsWithBackups } from '../storage/clean-up.ts'
import { gitInStore } from '../snapshots/store/run.ts'
import { version } from '../system/version.ts'
import { trashBytes } from '../workspaces/save/trash.ts'
import type { HostContext } from './context.ts'

type Finding = Omit<Check, 'name'>
type Environment = Record<string, string>

const ok = (text: string): Finding => ({ status: 'ok', text })
const warning = (text: string): Finding => ({ status: 'warning', text })
const failed = (text: string): Finding => ({ status: 'failed', text })

/** Checks all that Pleach depends on, as a turn with the caller's environment would find it. It calls no provider. */
export async function examine(context: HostContext, callers: Environment | undefined): Promise<Check[]> {
  const env = callers ?? (await context.environment())
  const { home, settingsFile } = context
  const { problem } = settingsFile.read()
  const examinations: [string, () => Finding | Promise<Finding>][] = [
    ['runtime', examineRuntime],
    ['git', () => examineGit(context)],
    ['settings', () => (problem ? failed(problem) : ok(settingsFile.path))],
    ['logs', () => ok(home.logs)],
    ['keychain', () => examineKeychain(context)],
    ['providers', () => examineProviders(context, env)],
    ['model', () => examineModel(context, env)],
    ['agents', () => examineAgents(context, env)],
    ['database', () => examineDatabase(context)],
    ['trash', async () => ok(megabytes(await trashBytes(context)))],
  ]
  for (const { projectId, name } of projectsWithBackups(context)) {
    examinations.push([`store of ${name}`, () => examineStore(context, projectId)])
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

async function examineGit({ home }: HostContext): Promise<Finding> {
  const found = (await git(home.root, ['--version'])).stdout.trim()
  const [major = 0, minor = 0] = found.match(/\d+/g)?.map(Number) ?? []
  // `merge-tree --write-tree` came with 2.38.
  return major > 2 || (major === 2 && minor >= 38) ? ok(found) : failed(`${found} is too old. Install 2.38 or later.`)
}

async function examineKeychain({ agents }: HostContext): Promise<Finding> {
  if (await agents.keys.hasKeychain()) return ok('available')
  return warning(
    'There is none, or it is locked, so a key typed into the window lasts until Pleach quits. Set keys in the environment.',
  )
}

async function examineProviders(context: HostContext, env: Environment): Promise<Finding> {
  const found: string[] = []
  for (const provider of Provider.options) {
    const key = await context.agents.keys.find(provider, env)
    const baseUrl = baseUrlOf(provider, context.settings(), env)
    if (key) found.push(`${provider} (key from the ${key.source})`)
    // Only the host's name: an address can hold a password.
    else if (baseUrl && !providers[provider].needsKey)
      found.push(`${provider} (if one runs at ${new URL(baseUrl).host})`)
  }
  return ok(found.join(', '))
}

async function examineModel(context: HostContext, env: Environment): Promise<Finding> {
  if (defaultModel(context.settings(), env)) return ok((await context.agents.model(null, env)).id)
  return warning('None is chosen. Pick one in the window or set PLEACH_MODEL; commands and other agents need none.')
}

async function examineAgents(context: HostContext, env: Environment): Promise<Finding> {
  const settings = context.settings()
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

function examineDatabase({ db, home }: HostContext): Finding {
  const faults = db
    .all<{ integrity_check: string }>('PRAGMA integrity_check(5)')
    .map((row) => row.integrity_check)
    .filter((line) => line !== 'ok')
  const orphans = db.all('PRAGMA foreign_key_check').length
  if (orphans > 0) faults.push(`${orphans} rows refer to rows that are missing`)
  return faults.length === 0
    ? ok(`${home.database}, intact`)
    : failed(`${home.database} is damaged: ${faults.join('; ')}`)
}

async function examineStore({ snapshots }: HostContext, projectId: string): Promise<Finding> {
  const store = await snapshots.store(projectId)
  // Not `fsck`, which would also judge the user's own history in the packs that are linked from their repository.
  const verify = ['rev-list', '--all', '--verify-objects', '--quiet']
  const { exitCode, stderr } = await store.gate.together(() =>
    gitInStore(store.directory, verify, { expect: [0, 1, 128] }),
  )
  // Git skips a ref that it cannot read with no more than a warning.
  if (exitCode === 0 && stderr === '') return ok(`${megabytes(await store.bytes())}, intact`)
  return failed(`${store.directory} is damaged, so some turns cannot be reverted: ${stderr.trim().split('\n').at(-1)}`)
}

function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`
}
