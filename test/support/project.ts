import { readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { test as base, vi } from 'vitest'
import type { HostContext } from '../../electron/host/compose.ts'
import { startHost, type Host } from '../../electron/host/start.ts'
import type { Api } from '../../shared/contract/index.ts'
import type { TurnInput } from '../../shared/contract/turns.ts'
import type { TurnResult } from '../../shared/sessions.ts'
import { Scratch } from './scratch.ts'

/** `env` adds to the project's. Without `branchId`, the turn goes to the latest session. */
type TurnOptions = Partial<TurnInput>

/** A scratch project with a host in the test's own process. */
export class TestProject extends Scratch {
  #host: Host | null = null

  get host(): Host {
    if (!this.#host) throw new Error('The host is not running.')
    return this.#host
  }

  get api(): Api {
    return this.host.api
  }

  get context(): HostContext {
    return this.host.context
  }

  locate(
    options: { directory?: string; sessionId?: string; fresh?: boolean } = {},
  ): ReturnType<Api['sessions']['locate']> {
    return this.api.sessions.locate({ directory: this.directory, ...options })
  }

  /** A turn made by a shell command. */
  exec(line: string, options: TurnOptions = {}): Promise<TurnResult> {
    return this.run('', { command: ['sh', '-c', line], ...options })
  }

  /** A turn made by an agent, with everything approved unless `options` says otherwise. */
  async run(prompt: string, options: TurnOptions = {}): Promise<TurnResult> {
    const branchId = options.branchId ?? (await this.locate()).branch.id
    const env = { ...this.env, ...options.env }
    const { id } = await this.api.turns.send({
      prompt,
      approve: 'all',
      caller: { waits: true },
      ...options,
      branchId,
      env,
    })
    return this.api.turns.wait({ id })
  }

  /** Leaves the host with no open project, running turn or setting, and the user's home empty. */
  async putAway(): Promise<void> {
    if (!this.#host || (await this.api.host.status()).runningTurns > 0) await this.restart()
    for (const { id } of await this.api.processes.list()) await this.api.processes.stop({ id })
    for (const { id } of (await this.api.projects.list()).projects) await this.api.projects.close({ projectId: id })
    const inHome = (await readdir(this.env.HOME!)).map((name) => join(this.env.HOME!, name))
    for (const path of [this.context.home.settings, join(this.root, 'bin'), ...inHome])
      await rm(path, { force: true, recursive: true, maxRetries: 5 })
  }

  async stop(): Promise<void> {
    await this.#host?.stop()
    this.#host = null
  }

  async restart(): Promise<void> {
    await this.stop()
    this.#host = await startHost({ env: this.env })
  }
}

/** A host in this process passes `process.env` on to git and to agents. `vi.unstubAllEnvs()` undoes this. */
export function adoptEnvironment({ env }: Scratch): void {
  for (const name of new Set([...Object.keys(process.env), ...Object.keys(env)])) {
    if (!/^(VITEST|NODE_ENV$)/.test(name)) vi.stubEnv(name, env[name])
  }
}

/** A host and a home of the test's own, for one that looks at the whole home. */
export const testInOwnHost = base.extend<{ project: TestProject }>({
  project: async ({}, use) => {
    const project = new TestProject()
    adoptEnvironment(project)
    try {
      await project.restart()
      await use(project)
    } finally {
      await project.stop()
      vi.unstubAllEnvs()
      await project.remove()
    }
  },
})

/** A new project, in a host and a home that a worker's tests share. */
export const test = base.extend<{ sharedProject: TestProject; project: TestProject }>({
  sharedProject: [
    async ({}, use) => {
      const project = new TestProject()
      adoptEnvironment(project)
      await project.restart()
      await use(project)
      await project.stop()
      vi.unstubAllEnvs()
      await project.remove()
    },
    { scope: 'worker' },
  ],
  project: async ({ sharedProject: project }, use) => {
    const env = { ...project.env }
    project.nextProject()
    adoptEnvironment(project)
    await use(project)
    for (const name of Object.keys(project.env)) delete project.env[name]
    Object.assign(project.env, env)
    await project.putAway()
  },
})
