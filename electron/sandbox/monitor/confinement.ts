import { constants as files } from 'node:fs'
import { constants } from 'node:os'
import { ancestorsOf } from '../../snapshots/paths.ts'
import { isWithin } from '../../system/paths.ts'
import type { Layout } from '../layout.ts'
import type { Address, Attempt } from './attempt.ts'
import { GitBroker, openFor } from './git-broker.ts'
import type { Ledger } from './ledger.ts'
import type { Answer } from './listener.ts'
import type { View } from './view.ts'

/** What may differ from one call in a sandbox to the next. */
export interface Terms extends Pick<Layout, 'guarded' | 'runsLater'> {
  /** The branches that other worktrees have checked out. */
  readonly busyRefs: readonly string[]
  /** The file in which git notes its commands. Null when no turn records git's state. */
  readonly trace: string | null
}

const { EACCES, EEXIST, ENOENT, EPERM } = constants.errno
const refused = { result: -EPERM }
const cacheInHome = /^\/(go(\/|$)|\.(?!\w*(rc|profile|env)$|gitconfig|ssh\b))/
/** Where `pip install --user`, `cargo install` and their like put what the user would then expect to have. */
const installInHome = /^\/((go|\.[\w-]+)\/bin|\.local\/lib)(\/|$)/
/** The sandbox's own places, and Python's bytecode, which it does as well without. */
const harmlessElsewhere = /^\/(tmp|dev|proc|var\/tmp)(\/|$)|\/__pycache__(\/|$)/

/** Judges what the processes of one sandbox attempt. The mounts are the wall; this adds what a mount cannot say. */
export class Confinement {
  readonly #layout: Layout
  readonly #broker: GitBroker | null
  #terms!: Terms
  /** Why each path must not change, and why the folders that lead to one must not move. */
  #fixed = new Map<string, string>()
  #leading = new Map<string, string>()
  readonly #sockets = new Set<string>()
  /** Files all of whose names the sandbox has made itself. */
  readonly #linked = new Set<number>()

  constructor(layout: Layout) {
    this.#layout = layout
    this.#broker = layout.git && new GitBroker(layout.git)
    this.agree({ ...layout, busyRefs: [], trace: null })
  }

  agree(terms: Terms): void {
    this.#terms = terms
    this.#fixed = new Map([
      ...terms.guarded.map((path) => [path, 'has no backup, so a change to it could not be reverted'] as const),
      ...terms.runsLater.map((path) => [path, 'names or holds programs that run outside the sandbox'] as const),
    ])
    this.#leading = new Map(
      [...this.#fixed.keys()].flatMap((path) => ancestorsOf(path).map((folder) => [folder, path])),
    )
  }

  /** `ledger` is that of the call that is open, if one is. */
  judge(attempt: Attempt, ledger: Ledger | undefined): Answer {
    const { act, path, stats, target, flags } = attempt
    if (path === this.#terms.trace && act === 'open' && flags & files.O_APPEND) return openFor(attempt)
    const brokered = this.#broker?.perform(attempt, (name) => !ledger || this.#isShut(name))
    if (brokered && 'answer' in brokered) {
      if (brokered.changed) ledger?.git.add(brokered.changed)
      return brokered.answer
    }
    if (brokered) {
      // `git status` tries to refresh a submodule's index, and does as well without.
      ledger?.remark('git', this.#whyNotInGit(brokered.refused), !brokered.refused.endsWith('index.lock'))
      return refused
    }
    if (act === 'mkdir' && stats) return { result: -EEXIST }
    if (act === 'remove' && !stats) return { result: -ENOENT }
    for (const each of target ? [path, target.path] : [path]) {
      if (!isWithin(this.#layout.root, each)) this.#noteElsewhere(each, attempt, ledger)
      else {
        const reason = this.#whyNot(each, attempt)
        if (reason === null) continue
        ledger?.remark(reason, `${each.slice(this.#layout.root.length + 1)} ${reason}.`, !each.endsWith('index.lock'))
        return refused
      }
    }
    if (act === 'link' && stats?.nlink === 1) this.#linked.add(stats.ino)
    return 'proceed'
  }

  /** Whether a folder in which one file was allowed takes any other that is not hidden. */
  isFree(folder: string): boolean {
    return isWithin(this.#layout.root, folder) && !this.#leading.has(folder)
  }

  /** A socket's file lets a process talk to whoever listens, even on a read-only mount. */
  judgeSocket(
    act: 'bind' | 'connect',
    address: Address,
    find: (path: string) => ReturnType<View['find']>,
    ledger: Ledger | undefined,
  ): Answer {
    if (!address) return 'proceed'
    if ('port' in address) {
      if (act === 'connect' && !address.isLoopback)
        ledger?.remark(
          'network',
          'The network is reached only through the proxy in HTTPS_PROXY, which a program did not use.',
          false,
        )
      return 'proceed'
    }
    const { path, stats } = find(address.path)
    if (act === 'bind' && !stats) this.#sockets.add(path)
    if (act === 'bind' || this.#sockets.has(path)) return 'proceed'
    if (stats || path.endsWith('.sock'))
      ledger?.remark('socket', `${path} belongs to a service outside the sandbox.`, stats !== undefined)
    return { result: stats ? -EACCES : -ENOENT }
  }

  #whyNot(path: string, { act, stats, flags }: Attempt): string | null {
    for (let end = path.length; end > this.#layout.root.length; end = path.lastIndexOf('/', end - 1)) {
      const reason = this.#fixed.get(path.slice(0, end))
      if (reason) return /\/\.git(\/|$)/.test(path) ? 'is the data of another repository, which has no backup' : reason
    }
    if (act !== 'remove' && /\/\.git(\/|$)/i.test(path.slice(this.#layout.root.length)))
      return "would be a repository's own data, whose hooks and config run programs outside the sandbox"
    if ((act === 'rename' || act === 'make' || act === 'link') && this.#leading.has(path))
      return `leads to ${this.#leading.get(path)}, which must not change`
    const writesInPlace = act === 'truncate' || (act === 'open' && !(flags & files.O_EXCL))
    if (writesInPlace && stats?.isFile() && stats.nlink > 1 && !this.#linked.has(stats.ino))
      return "has another name elsewhere, such as in a package manager's store, which would change too. Replace the file, as `sed -i` does"
    return null
  }

  /** A change that no turn records could not be reverted. */
  #isShut(name: string): boolean {
    const { trace, busyRefs } = this.#terms
    return trace === null ? /^(refs\/|packed-refs|HEAD|config|reftable|shallow)/.test(name) : busyRefs.includes(name)
  }

  #whyNotInGit(name: string): string {
    const ref = name.replace(/\.lock$/, '')
    if (this.#terms.busyRefs.includes(ref)) return `${ref} is checked out in another worktree.`
    return `.git/${name} cannot be changed like that. Git can commit, branch, tag, stash, merge and rebase; hooks, config, objects, submodules and other worktrees are read-only.`
  }

  #noteElsewhere(path: string, { act }: Attempt, ledger: Ledger | undefined): void {
    const { real } = this.#layout.home
    if (isWithin(real, path)) {
      const name = path.slice(real.length)
      if (!cacheInHome.test(name) || installInHome.test(name))
        ledger?.remark('home', `${path} is in a stand-in for the user's home. The real one was not changed.`, true)
    } else if (act !== 'link' && !harmlessElsewhere.test(path)) {
      ledger?.remark('elsewhere', `A program tried to write ${path}, which is outside the workspace.`, false)
    }
  }
}
