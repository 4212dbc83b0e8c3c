import { join, relative } from 'node:path'
import { statOf } from '../snapshots/disk.ts'
import { ancestorsOf } from '../snapshots/paths.ts'
import { isWithin } from '../system/paths.ts'
import { statsBehind } from '../system/stats.ts'
import { clearMountPoint } from './home/stand-in.ts'
import type { Layout } from './layout.ts'

interface Mount {
  readonly path: string
  readonly args: readonly string[]
  /** Whether what really lies under `path` is out of sight. */
  readonly hides: boolean
  /** The folder that stands in for it. */
  readonly standIn?: string
}

/** Each costs a start a millisecond. The monitor guards the rest alone. */
const mostGuardMounts = 100

const readOnly = (path: string): Mount => ({ path, args: ['--ro-bind-try', path, path], hides: false })
const replaced = (path: string, standIn: string): Mount => ({
  path,
  args: ['--bind', standIn, path],
  hides: true,
  standIn,
})

/** What gets a read-only mount inside the workspace. One for a path that is missing would leave a file there. */
export function mountedGuards({
  runsLater,
  guarded,
}: Pick<Layout, 'runsLater' | 'guarded'>): { path: string; ino: number }[] {
  return [...runsLater, ...guarded.slice(0, mostGuardMounts)].flatMap((path) => {
    const stats = path.isWellFormed() ? statOf(path) : undefined
    // A mount would follow a link, which the command may have made.
    const isPlain =
      stats &&
      !stats.isSymbolicLink() &&
      !ancestorsOf(path).some((folder) => folder && statOf(folder)?.isSymbolicLink())
    return isPlain ? [{ path, ino: Number(stats.ino) }] : []
  })
}

function mountsOf(layout: Layout): Mount[] {
  const { root, home, temporary, git, copies } = layout
  const wanted: Mount[] = [
    { path: '/dev', args: ['--dev', '/dev'], hides: true },
    { path: '/proc', args: ['--proc', '/proc'], hides: true },
    ...['/tmp', '/var/tmp'].filter((path) => statOf(path)?.isDirectory()).map((path) => replaced(path, temporary)),
    replaced(home.real, home.standIn),
    ...layout.hidden.flatMap((path) => {
      const stats = statOf(path)
      const args = stats?.isDirectory() ? ['--tmpfs', path] : ['--ro-bind', join(copies, 'empty'), path]
      return stats ? [{ path, args, hides: true }] : []
    }),
    ...layout.visible.filter((path) => !isWithin(root, path)).map(readOnly),
    { path: root, args: ['--bind', root, root], hides: false },
    ...[...new Set([...(git ? [git.common, git.own] : []), ...mountedGuards(layout).map(({ path }) => path)])].map(
      readOnly,
    ),
  ]
  const [config, ofGit] = [join(copies, 'config'), join(git?.common ?? '', 'config')]
  if (git && statOf(config)) wanted.push({ path: ofGit, args: ['--ro-bind', config, ofGit], hides: true })
  const mounts: Mount[] = []
  // A later mount covers an earlier one, so the outer ones come first.
  for (const mount of wanted.toSorted((one, other) => one.path.length - other.path.length)) {
    const outer = mounts.findLast(({ path }) => isWithin(path, mount.path))
    const isOwn = mount.standIn !== undefined || isWithin(root, mount.path)
    if (!isOwn && mount.hides === (outer?.hides ?? false)) continue
    mounts.push(mount)
    const kind = statsBehind(mount.path)?.isDirectory() ? 'folder' : 'file'
    if (outer?.standIn) clearMountPoint(outer.standIn, relative(outer.path, mount.path), kind)
  }
  return mounts
}

/** The arguments before the command. */
export function bubblewrapArguments(layout: Layout): string[] {
  const mounts = mountsOf(layout)
  const empty = mounts.filter(({ args }) => args[0] === '--tmpfs').flatMap(({ path }) => ['--remount-ro', path])
  // As the first process, the launcher is safe from `kill`, and no unfiltered one is left for a command to take over.
  const isolation = '--unshare-all --unshare-user --cap-drop ALL --as-pid-1 --new-session --die-with-parent --chdir /'
  return [...isolation.split(' '), '--ro-bind', '/', '/', ...mounts.flatMap(({ args }) => args), ...empty, '--']
}
