import type { Workspace } from '../workspaces/workspace.ts'

const mostMatches = 50

/** Paths that hold the query, those whose file name starts with it first, then the shortest. */
export async function findFiles(workspace: Workspace, query: string): Promise<string[]> {
  const tracker = await workspace.tracker()
  const wanted = query.toLowerCase()
  const rank = (path: string): number =>
    path.length - (path.toLowerCase().startsWith(wanted, path.lastIndexOf('/') + 1) ? 10_000 : 0)
  const paths = await tracker.store.listPaths(await tracker.snapshot())
  return paths
    .filter((path) => path.toLowerCase().includes(wanted))
    .map((path) => ({ path, rank: rank(path) }))
    .toSorted((a, b) => a.rank - b.rank)
    .slice(0, mostMatches)
    .map(({ path }) => path)
}
