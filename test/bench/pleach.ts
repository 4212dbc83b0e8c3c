import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { Api } from '../../shared/contract/index.ts'
import type { TurnInput } from '../../shared/contract/turns.ts'
import type { TurnResult } from '../../shared/sessions.ts'
import { connect } from '../support/connect.ts'
import { script } from '../support/model.ts'
import { startServer, type Contender, type Conversation, type Setting } from './contender.ts'

export const built = resolve(process.env.PLEACH_OUT ?? 'out', 'main')

/** A command that succeeds only in Pleach's sandbox. */
export const isSandboxed = 'test "$(cat /proc/1/comm)" = pleach-sandbox'

export type PleachEnv = Record<string, string> & { HOME: string; PLEACH_HOME: string }

/** The environment of a new, empty home with these settings. */
export async function newHome({ scratch, modelEnv }: Setting, settings: object = {}): Promise<PleachEnv> {
  const HOME = await mkdtemp(join(scratch, 'pleach-'))
  const PLEACH_HOME = join(HOME, 'data')
  await mkdir(PLEACH_HOME)
  await writeFile(join(PLEACH_HOME, 'settings.json'), JSON.stringify(settings))
  return { ...modelEnv, PATH: process.env.PATH!, HOME, PLEACH_HOME }
}

export async function finished(api: Api, started: Promise<{ id: string }>): Promise<TurnResult> {
  const result = await api.turns.wait({ id: (await started).id })
  assert.equal(result.status, 'done', result.error ?? undefined)
  return result
}

export function shellTurn(branchId: string, line: string): Pick<TurnInput, 'branchId' | 'command'> {
  return { branchId, command: ['sh', '-c', line] }
}

/** `pleach serve`, driven over HTTP. */
export async function startPleach(env: PleachEnv): Promise<Contender & { api: Api }> {
  const server = await startServer([process.execPath, join(built, 'pleach.js'), 'serve', '--json'], env.HOME, env)
  const api = connect(JSON.parse(server.line))

  async function open(directory: string): Promise<Conversation> {
    const { session, branch, workspaceId } = await api.sessions.locate({ directory })
    return {
      async turn(commands) {
        const prompt = script(...commands.map((command) => ['shell', { command }] as const))
        return (await finished(api, api.turns.send({ branchId: branch.id, prompt }))).id
      },
      revert: async (id) => assert.equal((await api.operations.revert({ id })).status, 'applied'),
      createWorktree: async (name) =>
        (await api.worktrees.create({ projectId: session.projectId, name, wait: true })).directory,
      removeWorktree: (worktree) => api.worktrees.remove({ directory: worktree, askedFrom: workspaceId }),
      async branchOut(label) {
        const prompt = script(['shell', { command: `${isSandboxed} && echo >${label}.txt` }])
        const { directory: worktree } = await finished(api, api.turns.spawn({ branchId: branch.id, prompt, label }))
        assert(existsSync(join(worktree, `${label}.txt`)), 'A sub-agent did not run its command in a sandbox.')
        return worktree
      },
    }
  }
  return { ...server, api, open }
}
