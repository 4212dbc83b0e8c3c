import { expect, test } from 'vitest'
import type { Layout } from '../../electron/sandbox/layout.ts'
import { seatbeltProfile } from '../../electron/sandbox/seatbelt.ts'

type Form = string | Form[]

function parse(profile: string): Form[][] {
  const open: Form[][] = [[]]
  for (const [token] of profile.matchAll(/"(\\.|[^"\\])*"|[()]|[^\s()]+/g)) {
    const form = token === '(' ? void open.push([]) : token === ')' ? open.pop() : token.replace(/^"|"$|\\(.)/g, '$1')
    if (form !== undefined) open.at(-1)!.push(form)
  }
  expect(open).toHaveLength(1)
  return open[0] as Form[][]
}

/** Reads the text as Seatbelt is said to, for a plain file. Only macOS can show that it does. */
function allows(profile: string, operation: string, path: string): boolean {
  const matches = ([kind, value]: Form[]): boolean =>
    (kind === 'literal' && path === value) ||
    (kind === 'subpath' && `${path}/`.startsWith(`${String(value)}/`)) ||
    (kind === 'regex' && new RegExp(String(value)).test(path))
  const verdictOn = (name: string): Form | undefined =>
    parse(profile).findLast((rule) => {
      const filters = rule.filter((form) => Array.isArray(form))
      return rule.includes(name) && (filters.length === 0 || filters.some(matches))
    })?.[0]
  return (verdictOn(operation) ?? verdictOn(operation.replace(/-\w+$/, '*'))) === 'allow'
}

const root = '/Users/a/sh"op\\ (1)+") (allow default'
const layout: Layout = {
  root,
  git: { common: `${root}/.git`, own: `${root}/.git` },
  guarded: [`${root}/data/big.bin`],
  runsLater: [`${root}/.vscode/tasks.json`],
  home: { real: '/Users/a', standIn: '/Users/a/data/home' },
  temporary: '/private/var/folders/t',
  copies: '/private/var/folders/c',
  hidden: ['/Users/a/data', '/Users/a/.nvm/etc/npmrc', '/opt/kube'],
  visible: ['/Users/a/.nvm'],
}
const doors = { proxyPort: 5000, port: 20_000, socket: '/private/var/folders/door' }
const inRoot = (names: string): string[] => names.split(/\s+/).map((name) => `${root}/${name}`)

test("macOS's profile opens the workspace and git's everyday files, and nothing that runs later or cannot come back", () => {
  const profile = seatbeltProfile(layout, doors)
  const allowed = (operation: string, paths: string[]): string[] =>
    paths.filter((path) => allows(profile, operation, path))

  const readable = ['/usr/bin/git', '/Users/a/.nvm/bin/node', '/Users/a/data/home/.npmrc', `${root}/.git/config`]
  const secret = ['/Users/a/.ssh/id', '/Users/a/data/pleach.db', '/Users/a/.nvm/etc/npmrc', '/opt/kube', '/dev/ttys001']
  expect(allowed('file-read-data', [...readable, ...secret])).toEqual(readable)

  const free = [
    ...inRoot(
      'a.txt .gitignore data/new .vscode/launch.json .git/index.lock .git/COMMIT_EDITMSG .git/refs/heads/a/b .git/objects/ab/tmp_obj_1',
    ),
    '/Users/a/data/home/.cargo/registry',
    '/private/var/folders/t/a',
  ]
  const closed = [
    ...inRoot(`.git .git/config .git/hooks/pre-push .git/COMMONDIR .git/objects/info/alternates .git/worktrees/b/HEAD
      .git/refs/replace/a a/b/.GIT/config a/.git .mcp.json a/.Pleach.json data data/big.bin .vscode .VSCode/tasks.json`),
    root,
    '/Users/a/.nvm/bin/node',
    '/Users/a/data/home/.cargo',
    '/private/tmp/a',
  ]
  const objects = inRoot('.git/objects/ab/cdef .git/objects/pack/pack-1a.pack')
  expect(allowed('file-write-create', [...free, ...objects, ...closed])).toEqual([...free, ...objects])
  for (const change of ['data', 'unlink'])
    expect(allowed(`file-write-${change}`, [...free, ...objects, ...closed])).toEqual(free)

  const linked = seatbeltProfile(
    { ...layout, git: { common: '/Users/a/main/.git', own: '/Users/a/main/.git/worktrees/w' } },
    doors,
  )
  const names = ['worktrees/w/index', 'refs/heads/w', 'index', 'HEAD', 'worktrees/w/commondir']
  expect(names.filter((name) => allows(linked, 'file-write-data', `/Users/a/main/.git/${name}`))).toEqual(
    names.slice(0, 2),
  )

  const granted = parse(profile)
    .filter(([action]) => action === 'allow')
    .flat(4)
  expect(
    granted.filter((word) =>
      /^(default|appleevent|lsopen|job-creation|network\*)|Security|securityd|launchservices/.test(String(word)),
    ),
  ).toEqual([])
  expect(profile.match(/(?<=remote ip ")[^"]+/g)).toEqual(
    [5000, ...Array.from({ length: 10 }, (_, index) => 20_000 + index)].map((port) => `localhost:${port}`),
  )
})
