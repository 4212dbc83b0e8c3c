import { fileURLToPath } from 'node:url'

/** The scripts that run in a process or thread of their own, by the name of their bundle. */
export const entryPoints = {
  agent: 'agents/child/main.ts',
  scanner: 'snapshots/scanner/main.ts',
  copier: 'workspaces/dependencies/copier/main.ts',
  spawner: 'git/spawner/main.ts',
  monitor: 'sandbox/monitor/main.ts',
  observer: 'sandbox/launcher/observer.ts',
  launcher: 'sandbox/launcher/confined.ts',
  cli: 'cli/main.ts',
} as const

/** Node runs the sources as they are in tests; in a build, every bundle and chunk shares one folder. */
export function entryPoint(name: keyof typeof entryPoints): string {
  const here = import.meta.url
  return fileURLToPath(new URL(here.endsWith('.ts') ? `../${entryPoints[name]}` : `./${name}.js`, here))
}
