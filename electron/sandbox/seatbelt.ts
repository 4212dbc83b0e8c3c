import { dirname, join } from 'node:path'
import { escapeRegExp } from 'es-toolkit'
import { portsFrom } from '../../shared/ports.ts'
import { isWithin } from '../system/paths.ts'
import type { Layout } from './layout.ts'
import { settingsKinds } from './tools/catalog.ts'

// Of the rules for one operation the last that matches wins, and one for `file-write-create` beats any for `file-write*`.

export interface Doors {
  readonly proxyPort: number
  /** The first of the workspace's ports. */
  readonly port: number
  /** Where the sandbox's first process takes orders. No command may connect to it. */
  readonly socket: string
}

/** Users and groups, logs, file watching and certificate checks. Not the keychain, the pasteboard or Launch Services. */
const services = `system.opendirectoryd.libinfo system.opendirectoryd.membership system.notification_center
  system.logger logd bsd.dirhelper FSEvents trustd.agent`.split(/\s+/)

/** Not all of `kern.`, where `procargs2` gives away the variables of the user's other processes. */
const systemFacts = `hw. machdep.cpu. vm.loadavg sysctl. net.routetable. kern.os kern.max kern.argmax kern.boottime
  kern.hostname kern.ngroups kern.version kern.usrstack kern.secure_kernel kern.proc.pid. kern.proc.pgrp.`.split(/\s+/)

const hiddenFolders = ['/private/tmp', '/private/var/tmp', '/private/var/folders', '/Library/Keychains']

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`
const literal = (path: string): string => `(literal ${quoted(path)})`
const subpath = (path: string): string => `(subpath ${quoted(path)})`
const below = (folder: string, pattern: string): string => `(regex ${quoted(`^${escapeRegExp(folder)}/${pattern}`)})`

/** The disk takes `.GIT` for `.git`, and a rule sees a new name as it was typed. */
function anyCase(name: string): string {
  return escapeRegExp(name).replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`)
}

/** Without a filter a rule would match everything, so then there is none. */
function rule(action: string, filters: readonly string[]): string[] {
  return filters.length > 0 ? [`(${action} ${[...new Set(filters)].join(' ')})`] : []
}

/** The profile for macOS's `sandbox-exec`. */
export function seatbeltProfile(layout: Layout, doors: Doors): string {
  return [
    '(version 1)',
    '(deny default)',
    // The default is reported to miss these. The two fcntl commands change a file that is open only for reading.
    '(deny process-info* file-link)',
    '(deny system-fcntl (fcntl-command 80 110))',
    '(deny file-clone (vnode-type DIRECTORY))',
    '(allow process-exec process-fork ipc-posix-sem pseudo-tty)',
    '(allow signal process-info* (target same-sandbox))',
    '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
    ...rule(
      'allow sysctl-read',
      systemFacts.map((name) => `(sysctl-name-prefix ${quoted(name)})`),
    ),
    ...rule(
      'allow mach-lookup',
      services.map((name) => `(global-name ${quoted(`com.apple.${name}`)})`),
    ),
    ...reading(layout),
    ...writing(layout),
    ...(layout.git ? writingGit(layout.git) : []),
    ...network(layout, doors),
  ].join('\n')
}

function reading({ root, git, home, temporary, hidden, visible }: Layout): string[] {
  const shown = [...visible, root, home.standIn, temporary, ...(git ? [git.common, git.own] : [])]
  const layers = [
    ...[...hiddenFolders, home.real, ...hidden].map((path) => ({ path, action: 'deny' })),
    ...shown.map((path) => ({ path, action: 'allow' })),
  ]
  const devices = ['null', 'zero', 'tty', 'ptmx', 'dtracehelper'].map((name) => literal(`/dev/${name}`))
  const terminals = below('/dev', 'ttys[0-9]+$')
  return [
    '(allow file-read*)',
    ...layers
      .toSorted((one, other) => one.path.length - other.path.length)
      .flatMap(({ path, action }) => rule(`${action} file-read*`, [subpath(path)])),
    // Resolving a path looks at each folder and link on the way. This lists none of them.
    '(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))',
    `(deny file-read* ${terminals})`,
    ...rule('allow file-read* file-write* file-ioctl', [
      ...devices,
      subpath('/dev/fd'),
      `(require-all ${terminals} (extension "com.apple.sandbox.pty"))`,
    ]),
  ]
}

function writing({ root, git, home, temporary, guarded, runsLater, hidden }: Layout): string[] {
  const writable = [root, home.standIn, temporary]
  const fixed = [...guarded, ...hidden.filter((path) => isWithin(root, path)), ...(git ? [git.common, git.own] : [])]
  const named = (path: string, end: string): string => below(root, anyCase(path.slice(root.length + 1)) + end)
  const copies = Object.values(settingsKinds({}, home.real)).map(({ copy }) => join(home.standIn, copy))
  return [
    ...rule('allow file-write*', writable.map(subpath)),
    ...rule('deny file-write*', [
      below(root, `(.*/)?(${['.git', '.mcp.json', '.pleach.json'].map(anyCase).join('|')})(/|$)`),
      ...fixed.map(subpath),
      ...runsLater.map((path) => named(path, '(/|$)')),
      // A rule goes by the path, so the folders on the way must not be moved or replaced either.
      ...writable.map(literal),
      ...fixed.flatMap((path) => foldersBetween(root, path)).map(literal),
      ...runsLater.flatMap((path) => foldersBetween(root, path)).map((path) => named(path, '$')),
      // Pleach writes in these, and must not be led elsewhere by a link.
      ...copies.flatMap((path) => foldersBetween(home.standIn, path)).map(literal),
    ]),
  ]
}

/** What a commit, a merge or a rebase writes, by name. Hooks, config and the other worktrees are not among it. */
function writingGit({ common, own }: NonNullable<Layout['git']>): string[] {
  return [
    ...rule('allow file-write*', [
      below(own, '(([A-Z_]+_)?HEAD|[A-Z]+_(EDIT)?MSG|(MERGE|BISECT)_[A-Z_]+|AUTO_MERGE|logs|logs/HEAD)(\\.lock)?$'),
      below(own, '(index|next-index-|sharedindex)[^/]*$'),
      below(own, '(rebase-merge|rebase-apply|sequencer|refs/bisect|refs/rewritten)(/|$)'),
      below(common, '(logs/)?refs/((heads|tags|remotes)/|stash(\\.lock)?$)'),
      below(common, '(packed-refs(\\.lock|\\.new)?$|rr-cache/|lfs/tmp/)'),
      below(common, 'objects/([0-9a-f][0-9a-f]/|pack/)?tmp_[^/]*$'),
    ]),
    // An object can be added, and then neither changed nor removed.
    ...rule('allow file-write-create', [
      below(common, 'objects/([0-9a-f][0-9a-f](/[0-9a-f]+)?|pack/pack-[0-9a-f]+\\.(pack|idx|rev))$'),
      below(common, '(logs|logs/refs|(logs/)?refs/(heads|tags|remotes)|lfs/objects/[0-9a-f/]+)$'),
    ]),
    ...rule(
      'deny file-write-create',
      [common, own].map((path) => `(require-all ${subpath(path)} (vnode-type SYMLINK))`),
    ),
  ]
}

function network({ temporary }: Layout, { proxyPort, port, socket }: Doors): string[] {
  const own = portsFrom(port)
  return [
    '(allow system-socket (socket-domain AF_UNIX))',
    `(allow file-write-create ${literal(socket)})`,
    ...rule('allow network-bind network-inbound', [
      ...own.map((each) => `(local ip "localhost:${each}")`),
      ...[literal(socket), subpath(temporary)].map((path) => `(local unix-socket ${path})`),
    ]),
    // The loopback is the machine's own, so any other port may be one of the user's services.
    ...rule('allow network-outbound', [
      ...[proxyPort, ...own].map((each) => `(remote ip "localhost:${each}")`),
      `(remote unix-socket ${subpath(temporary)})`,
    ]),
    `(deny network-outbound (remote unix-socket ${literal(socket)}))`,
  ]
}

function foldersBetween(top: string, path: string): string[] {
  const parent = dirname(path)
  return parent !== top && isWithin(top, parent) ? [...foldersBetween(top, parent), parent] : []
}
