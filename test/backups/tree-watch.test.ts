import { type FSWatcher, globSync, mkdirSync, readdirSync, renameSync, rmSync, watch } from 'node:fs'
import { join, relative } from 'node:path'
import { describe, expect, onTestFinished } from 'vitest'
import { Scan } from '../../electron/snapshots/scanner/scan.ts'
import { FolderWatches } from '../../electron/snapshots/scanner/watch/folder-watches.ts'
import { hearDirectoryChange, openFsEvents, type OpenStream } from '../../electron/snapshots/scanner/watch/streams.ts'
import { TreeWatch } from '../../electron/snapshots/scanner/watch/tree-watch.ts'
import type { Watches, WatchLimits } from '../../electron/snapshots/scanner/watches.ts'
import { isMissing, unless } from '../../electron/system/error-codes.ts'
import { test, watchers, type Workspace } from './workspace.ts'

type Kind = 'rename' | 'change'

/** Linux's real events for a whole tree, in their order, which a test can drop or spell otherwise. */
class System {
  /** Answers with the path to report, or null to drop the event. */
  alter = (path: string): string | null => path
  opened = 0
  /** Sends the system's own word for an overflow. */
  overflow = (): void => {}

  watchTree(root: string, onEvent: (kind: Kind, path: string) => void): () => void {
    let open: FSWatcher[] = []
    const watchFolder = (folder: string): FSWatcher =>
      watch(folder, (kind, name) => {
        if (kind === 'rename') watchAll()
        const path = this.alter(relative(root, join(folder, name!)))
        if (path !== null) onEvent(kind, path)
      })
    const watchAll = (): void => {
      const entries = unless(isMissing, () => readdirSync(root, { recursive: true, withFileTypes: true })) ?? []
      const folders = entries.filter((entry) => entry.isDirectory()).map((entry) => join(entry.parentPath, entry.name))
      const old = open
      open = [root, ...folders].flatMap((folder) => unless(isMissing, () => watchFolder(folder)) ?? [])
      for (const watcher of old) watcher.close()
    }
    this.opened++
    watchAll()
    return () => open.forEach((watcher) => watcher.close())
  }
}

const dialects: Record<string, (system: System) => OpenStream> = {
  macOS: (system) => (root, listener) =>
    openFsEvents(root, listener, {
      watch(_, onEvent) {
        system.overflow = () => onEvent('/', 0x01 | 0x04)
        const stop = system.watchTree(root, (_, path) => onEvent(`${root}/${path}`, 0x1000))
        return async () => stop()
      },
    }),
  Windows: (system) => (root, listener) => {
    system.overflow = () => hearDirectoryChange(listener, 'change', null)
    return system.watchTree(root, (kind, path) => {
      const names = path.split('/')
      hearDirectoryChange(listener, kind, names.join('\\'))
      if (names.length > 1) hearDirectoryChange(listener, 'change', names.slice(0, -1).join('\\'))
    })
  },
}

async function scanning(workspace: Workspace, watches: Watches) {
  const store = await workspace.store()
  const request = { root: workspace.directory, store: store.directory, home: '..', limits: workspace.settings.limits }
  const scan = new Scan(request, watches)
  onTestFinished(() => scan.close())
  let last = ''
  const snapshot = async (include: string[] = []): Promise<string> => {
    const scanned = await scan.snapshot(request, { include })
    await store.writeObjects(scanned.objects)
    return (last = scanned.snapshot)
  }
  const changes = async (script: string, include?: string[]): Promise<string[]> => {
    workspace.sh(script)
    return workspace.changedBy({ before: last, after: await snapshot(include) })
  }
  await snapshot()
  return { scan, request, snapshot, changes }
}

// The stand-in needs inotify's order. On their own systems, the other tests of backups reach the real streams.
describe.skipIf(process.platform !== 'linux').each(Object.entries(dialects))('the watch of %s', (_, dialect) => {
  async function watching(workspace: Workspace, limits: Partial<WatchLimits> = {}) {
    const system = new System()
    const tree = new TreeWatch(dialect(system), { folders: Infinity, burst: Infinity, ...limits })
    return { system, tree, ...(await scanning(workspace, tree)) }
  }
  const cookiesOnly = (path: string): string | null => (path.includes('.pleach-') ? path : null)

  test('gives the snapshots of a walk, however the events spell their paths', async ({ workspace }) => {
    workspace.sh('git init -q; mkdir -p src/deep node_modules/x; echo node_modules >.gitignore; echo 1 >src/deep/Café')
    const { system, snapshot } = await watching(workspace)
    const walk = await scanning(workspace, new FolderWatches(join(workspace.root, 'cookies'), watchers.off))
    system.alter = (path) => cookiesOnly(path) ?? path.normalize('NFD').toUpperCase()
    for (const script of [
      'echo 2 >src/deep/Café',
      'mv src/deep/Café src/deep/café',
      'mkdir -p a/b/c; echo 1 >a/b/c/d',
      'mv a moved; echo 2 >moved/b/c/d',
      'echo 3 >moved/b/c/d; mv src SRC',
      'rm -r SRC/deep; mkdir SRC/deep; echo 1 >SRC/deep/new',
      'echo 2 >SRC/deep/new; echo 1 >node_modules/x/i.js; rm -r moved/b; echo 1 >moved/b',
      'echo SRC >>.gitignore; ln -s moved link; chmod +x moved/b',
      'rm -rf .git; echo 3 >SRC/deep/new',
    ]) {
      workspace.sh(script)
      expect(await snapshot(), script).toBe(await walk.snapshot())
    }
    expect(globSync(['.pleach-*'], { cwd: workspace.directory })).toEqual([])
  })

  test('walks after a loss or a burst, and verifies what was dropped in silence', async ({ workspace }) => {
    workspace.sh('mkdir d; echo 1 >d/a; echo 1 >d/b')
    const { system, tree, scan, request, changes, snapshot } = await watching(workspace, { burst: 40 })
    system.alter = (path) => (path === 'd/a' ? null : path)
    const { losses } = tree
    // This shows that a snapshot does not walk, unless a busy machine made a cookie late.
    const heard = await changes('echo 2 >d/a; echo 2 >d/b')
    expect(heard).toEqual(tree.losses === losses ? ['d/b'] : ['d/a', 'd/b'])
    await snapshot(['d/a'])
    expect(await changes('echo 3 >d/a', ['d/a'])).toEqual(['d/a'])

    system.overflow()
    expect(await changes('echo 4 >d/a')).toEqual(['d/a'])
    expect(await changes('echo 5 >d/a; touch d/n{1..40}')).toContain('d/a')

    const before = await snapshot()
    workspace.sh('echo 6 >d/a')
    expect(await scan.suspect(request.root)).toBe(true)
    const verified = await scan.snapshotSuspects(request)
    await (await workspace.store()).writeObjects(verified.objects)
    expect(await workspace.changedBy({ before, after: verified.snapshot })).toEqual(['d/a'])
  })

  test('begins once a workspace is large, follows its folder, and gives up on a silent disk', async ({ workspace }) => {
    workspace.sh('echo 1 >a')
    const { system, request, changes, snapshot } = await watching(workspace, { treeFromFiles: 2 })
    expect([await changes('echo 1 >b'), system.opened]).toEqual([['b'], 0])
    expect([await changes('echo 2 >b'), system.opened]).toEqual([['b'], 1])

    request.root = join(workspace.root, 'moved')
    renameSync(workspace.directory, request.root)
    mkdirSync(workspace.directory)
    expect(await changes('echo 2 >../moved/a')).toEqual(['a'])
    expect(await changes('echo 3 >../moved/a')).toEqual(['a'])
    rmSync(request.root, { recursive: true })
    expect(await changes('mkdir ../moved; echo 3 >../moved/a; echo 1 >../moved/c')).toEqual(['b', 'c'])

    system.alter = () => null
    for (const text of [4, 5, 6]) expect(await changes(`echo ${text} >../moved/a`)).toEqual(['a'])
    const { opened } = system
    await snapshot()
    expect([await changes('echo 7 >../moved/a'), system.opened]).toEqual([['a'], opened])
  })
})

test("Windows's short names and a deleted root are not taken for paths", () => {
  const heard: string[] = []
  const listener = {
    changed: (path: string) => heard.push(path),
    lost: () => heard.push('lost'),
    broke: () => heard.push('broke'),
  }
  for (const path of ['src\\LONGNA~1.TXT', 'PROGRA~2\\a', 'src\\notes.txt~1', '\\\\?\\C:\\shop'])
    hearDirectoryChange(listener, 'rename', path)
  expect(heard).toEqual(['lost', 'lost', 'src/notes.txt~1', 'broke'])
})
