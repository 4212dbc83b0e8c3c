import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, resolve } from 'node:path'
import type { Rolldown } from 'vite'
import { contractDigest } from '../electron/system/contract-digest.ts'

/** The shell's grammar and its runtime are read from beside the bundles. */
const grammar: Rolldown.Plugin = {
  name: 'shell-grammar',
  generateBundle() {
    for (const file of ['web-tree-sitter/web-tree-sitter.wasm', 'tree-sitter-bash/tree-sitter-bash.wasm']) {
      const source = readFileSync(createRequire(import.meta.url).resolve(file))
      this.emitFile({ type: 'asset', fileName: basename(file), source })
    }
  },
}

/** Importing one of these runs all of its lazy getters. For `http` that loads `fetch`, which takes 50 ms at each start. */
const lazy = /^node:(http|fs|util|process|crypto)$/

const lazyBuiltIns: Rolldown.Plugin = {
  name: 'lazy-built-ins',
  // electron-vite lists every built-in as external, and no plugin is asked about those.
  options: (options) => ({ ...options, external: (options.external as string[]).filter((id) => !lazy.test(id)) }),
  resolveId: { order: 'pre', filter: { id: lazy }, handler: (id) => `\0${id}.cjs` },
  load: {
    filter: { id: /^.node:\w+\.cjs$/ },
    handler: (id) => `module.exports = globalThis.process.getBuiltinModule('${id.slice(1, -'.cjs'.length)}')`,
  },
}

/** A build has no sources to read. */
const digest: Rolldown.Plugin = {
  name: 'contract-digest',
  load: { filter: { id: /contract-digest\.ts$/ }, handler: () => `export const contractDigest = '${contractDigest}'` },
}

/** How the host's scripts are bundled, given their paths under `electron/` by name. */
export function bundleOptions(scripts: Readonly<Record<string, string>>): Rolldown.RolldownOptions {
  const sources = resolve(import.meta.dirname, '..', 'electron')
  return {
    input: Object.fromEntries(Object.entries(scripts).map(([name, path]) => [name, resolve(sources, path)])),
    // Bundles load several times faster than trees of modules, so only packages that hold binaries stay outside.
    external: ['better-sqlite3', '@lydell/node-pty', '@napi-rs/keyring', '@vscode/ripgrep', 'koffi'],
    plugins: [grammar, lazyBuiltIns, digest],
    // The grammar's runtime has an `eval` for a feature that this grammar does not use.
    checks: { eval: false },
    output: {
      entryFileNames: '[name].js',
      chunkFileNames: '[name]-[hash].js',
      // Electron's `fs` would otherwise show a user's .asar file as a folder, in every process and thread.
      intro: 'process.noAsar = true;',
    },
  }
}
