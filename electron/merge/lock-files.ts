import { nameOf } from '../snapshots/paths.ts'

export interface LockFile {
  readonly tool: string
  /** The names of the files that it is made from. */
  readonly manifests: readonly string[]
  /** Brings it up to date, with as few upgrades as the tool can, and with the packages' scripts off. */
  command(lock: string): string
  /** How the tool can be given the versions that both sides locked. Otherwise it starts from the target's file. */
  readonly joinedBy?: 'keys' | 'markers'
}

const npm: LockFile = {
  tool: 'npm',
  manifests: ['package.json'],
  command: () => 'npm install --package-lock-only --ignore-scripts --no-audit --no-fund',
  joinedBy: 'keys',
}

const lockFiles = new Map<string, LockFile>(
  Object.entries<LockFile>({
    'package-lock.json': npm,
    'npm-shrinkwrap.json': npm,
    'pnpm-lock.yaml': {
      tool: 'pnpm',
      manifests: ['package.json', 'pnpm-workspace.yaml'],
      command: () => 'pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts --ignore-pnpmfile',
      joinedBy: 'markers',
    },
    'yarn.lock': {
      tool: 'yarn',
      manifests: ['package.json'],
      command: (lock) =>
        /^__metadata:/m.test(lock)
          ? 'yarn install --mode=update-lockfile'
          : 'yarn install --ignore-scripts --non-interactive',
      joinedBy: 'markers',
    },
    'bun.lock': {
      tool: 'bun',
      manifests: ['package.json'],
      command: () => 'bun install --lockfile-only --ignore-scripts',
    },
    'uv.lock': { tool: 'uv', manifests: ['pyproject.toml'], command: () => 'uv lock --no-build' },
    'poetry.lock': {
      tool: 'poetry',
      manifests: ['pyproject.toml'],
      // Poetry 1 upgrades everything unless it is told not to, and Poetry 2 refuses that flag.
      command: (lock) => `poetry lock --no-interaction${/^# .* Poetry [2-9]/.test(lock) ? '' : ' --no-update'}`,
    },
    'Cargo.lock': { tool: 'cargo', manifests: ['Cargo.toml'], command: () => 'cargo update --workspace' },
    'go.sum': { tool: 'go', manifests: ['go.mod'], command: () => 'go mod tidy' },
    'composer.lock': {
      tool: 'composer',
      manifests: ['composer.json'],
      command: () => 'composer update --minimal-changes --no-install --no-scripts --no-plugins --no-interaction',
    },
  }),
)

/** A lock file that Pleach can have made anew. */
export function lockFileAt(path: string): LockFile | undefined {
  return lockFiles.get(nameOf(path))
}

export function isLockFile(path: string): boolean {
  return lockFiles.has(nameOf(path)) || /[.-]lock\.json$/.test(path)
}
