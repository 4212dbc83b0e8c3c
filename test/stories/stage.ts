import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { startHost, type Host } from '../../electron/host/start.ts'
import type { Api } from '../../shared/contract/index.ts'
import { startScriptedModel, type ScriptedModel } from '../support/model.ts'
import { Scratch } from '../support/scratch.ts'
import type { Files } from './folder.ts'

/** One host for many stories, each of which gets a copy of one small repository. */
export class Stage extends Scratch {
  #host: Host | null = null
  #model: ScriptedModel | null = null
  #copies = 0
  readonly #outerEnv = { ...process.env }
  readonly #trees = new Map<string, Files>()

  static async open(): Promise<Stage> {
    const stage = new Stage()
    stage.#model = await startScriptedModel()
    // With no model chosen, a merge starts no agent to describe it.
    const { PLEACH_MODEL: _, ...addresses } = stage.#model.env
    Object.assign(stage.env, addresses)
    // The host passes this process's environment on to git.
    replaceEnvironment(stage.env)
    await stage.write('.gitignore', '.env*\n')
    await stage.git('init', '-q', '-b', 'main', '--template=')
    await stage.git('config', 'user.name', 'Test')
    await stage.git('config', 'user.email', 'test@example.invalid')
    await stage.git('config', 'maintenance.auto', 'false')
    await stage.repo()
    stage.#host = await startHost({ env: stage.env })
    return stage
  }

  get api(): Api {
    return this.#host!.api
  }

  async close(): Promise<void> {
    await this.#host?.stop()
    await this.#model?.close()
    replaceEnvironment(this.#outerEnv)
    await this.remove()
  }

  newCheckout(): string {
    const directory = join(this.root, `story-${++this.#copies}`)
    cpSync(this.directory, directory, { recursive: true })
    return directory
  }

  gitIn(directory: string, ...args: string[]): string {
    return execFileSync('git', args, { cwd: directory, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd()
  }

  /** The files of a git commit. */
  treeOf(checkout: string, commit: string): Files {
    const read = (): Files => {
      const found = this.gitIn(checkout, 'grep', '', commit).split('\n')
      // Each file of a story is one line.
      return new Map(found.map((line) => line.split(':')).map(([, path, text]) => [path!, `${text}\n`]))
    }
    if (!this.#trees.has(commit)) this.#trees.set(commit, read())
    return this.#trees.get(commit)!
  }
}

function replaceEnvironment(env: NodeJS.ProcessEnv): void {
  for (const name of Object.keys(process.env)) delete process.env[name]
  Object.assign(process.env, env)
}

export function filesIn(directory: string): Files {
  const names = readdirSync(directory).filter((name) => name !== '.git')
  return new Map(names.map((name) => [name, readFileSync(join(directory, name), 'utf8')]))
}

/** Read from git's own files, since every worktree is asked after every step. A story's refs are never packed. */
export function headIn(checkout: string, directory: string): { commit: string; branch: string | null } {
  const read = (...path: string[]): string => readFileSync(join(...path), 'utf8').trim()
  const own = directory === checkout ? join(checkout, '.git') : read(directory, '.git').slice('gitdir: '.length)
  const head = read(own, 'HEAD')
  const branch = head.startsWith('ref: ') ? head.slice('ref: refs/heads/'.length) : null
  return { commit: branch ? tipOf(checkout, branch)! : head, branch }
}

export function tipOf(checkout: string, branch: string): string | null {
  const file = join(checkout, '.git/refs/heads', branch)
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : null
}
