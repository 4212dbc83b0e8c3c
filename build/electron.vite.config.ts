import { chmod } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'
import { entryPoints } from '../electron/system/entry-points.ts'

const out = resolve(process.env.PLEACH_OUT ?? 'out')
const scripts = { ...entryPoints, app: 'app/main.ts', pleach: 'cli/launcher.ts' }

export default defineConfig({
  main: {
    // `npm link` sets this mode once, and each build makes the file anew.
    plugins: [{ name: 'executable-command', writeBundle: () => chmod(join(out, 'main', 'pleach.js'), 0o755) }],
    build: {
      outDir: join(out, 'main'),
      target: 'node24',
      // Bundles load several times faster than trees of modules, so only packages that hold binaries stay outside.
      externalizeDeps: false,
      rolldownOptions: {
        input: Object.fromEntries(Object.entries(scripts).map(([name, path]) => [name, resolve('electron', path)])),
        external: ['better-sqlite3', '@lydell/node-pty', '@napi-rs/keyring', '@vscode/ripgrep'],
        output: {
          entryFileNames: '[name].js',
          chunkFileNames: '[name]-[hash].js',
          // Electron's `fs` would otherwise show a user's .asar file as a folder, in every process and thread.
          intro: 'process.noAsar = true;',
        },
      },
    },
  },
  preload: {
    build: {
      outDir: join(out, 'preload'),
      target: 'node24',
      // A sandboxed preload script cannot be a module.
      rolldownOptions: {
        input: resolve('electron/app/preload.ts'),
        output: { format: 'cjs', entryFileNames: 'preload.cjs' },
      },
    },
  },
  renderer: {
    root: resolve('renderer'),
    plugins: [react()],
    worker: { format: 'es' },
    build: {
      outDir: join(out, 'renderer'),
      emptyOutDir: true,
      target: 'chrome146',
      minify: true,
      // Syntax grammars are large, and load only when a file needs them.
      chunkSizeWarningLimit: 1500,
      // React's directives in libraries mean nothing in a bundle for one page.
      rolldownOptions: {
        input: resolve('renderer/index.html'),
        checks: { moduleLevelDirective: false, bundlerTimings: false },
      },
    },
  },
})
