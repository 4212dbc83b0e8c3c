import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { uniqBy } from 'es-toolkit'
import { builtInAgent } from '../../shared/built-in-agent.ts'
import { messageOf } from '../../shared/errors.ts'
import type { Uncovered } from '../../shared/files.ts'
import type { Db } from '../db/database.ts'
import { tracedChanges, tracingTo, writtenChanges } from '../git/state/authorship.ts'
import { joined, type GitState } from '../git/state/changes.ts'
import { describeGit } from '../git/state/describe.ts'
import { keepObjects } from '../git/state/keep.ts'
import type { Home } from '../system/home.ts'
import type { Workspace } from '../workspaces/workspace.ts'

/** The states that are in the database already. Most calls find the very one that the last call left. */
const stored = new WeakSet<GitState>()

/** Records what one turn's writing calls do to git's state. Its caller holds the workspace around each. */
export class GitRecord {
  /** A damaged repository must not stop the turn that would mend it, so the turn only lists the failure. */
  readonly uncovered: Uncovered[] = []
  readonly #db: Db
  readonly #workspace: Workspace
  readonly #commitId: string
  readonly #trace: string
  #before: GitState | null = null
  #ending = Promise.resolve()

  constructor({ db, home }: { db: Db; home: Home }, workspace: Workspace, commitId: string) {
    this.#db = db
    this.#workspace = workspace
    this.#commitId = commitId
    const commit = db.commits.get(commitId)
    // Another agent keeps the variables that it was started with.
    const isResident = commit.kind === 'turn' && !['command', builtInAgent].includes(commit.agent)
    this.#trace = join(home.outputs, `${isResident ? commit.branchId : commitId}.trace`)
  }

  /** For the turn's commands. */
  get env(): Record<string, string> {
    return tracingTo(this.#trace)
  }

  async begin(): Promise<void> {
    // What the turn left running in the background belongs to no call.
    rmSync(this.#trace, { force: true })
    const state = (this.#before = await this.#read())
    if (state && stored.has(state)) return
    this.#db.git.saveState(this.#workspace.id, state)
    if (state) stored.add(state)
  }

  /** Ends the open call, if there is one. `written` names the files in git's folder that its sandbox replaced. */
  end(written: readonly string[] | Promise<readonly string[]> = []): Promise<void> {
    return (this.#ending = this.#ending.then(async () => this.#close(await written)))
  }

  async #close(written: readonly string[]): Promise<void> {
    const before = this.#before
    this.#before = null
    const after = before && (await this.#read())
    if (before && after && after !== before)
      await this.#record(before, after, written).catch((error: unknown) => this.#report(error))
    rmSync(this.#trace, { force: true })
  }

  /** Ends the call that was open when the host died. What the user has done since is in no trace. */
  recover(): Promise<void> {
    this.#before = this.#db.git.stateOf(this.#workspace.id)
    return this.end()
  }

  async #record(before: GitState, after: GitState, written: readonly string[]): Promise<void> {
    const [db, id, { directory }] = [this.#db, this.#commitId, this.#workspace.record]
    const traced = await tracedChanges(directory, this.#trace, before, after)
    const changes = uniqBy([...traced, ...writtenChanges(written, before, after)], ({ key }) => key)
    if (changes.length === 0) return
    await keepObjects(directory, id, changes)
    const all = joined([...db.git.changesOf(id), ...changes])
    db.transaction(() => {
      db.git.saveChanges(id, all)
      db.git.saveState(this.#workspace.id, after)
      db.commits.update(id, { git: describeGit(all) })
    })
  }

  #read(): Promise<GitState | null> {
    return this.#workspace.gitState().catch((error: unknown) => this.#report(error))
  }

  #report(error: unknown): null {
    this.uncovered[0] = { path: '.git', reason: `Git's state could not be recorded: ${messageOf(error)}` }
    return null
  }
}
