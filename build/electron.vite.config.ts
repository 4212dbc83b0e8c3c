import { chmod } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'
import { entryPoints } from '../electron/system/entry-points.ts'
import { bundleOptions } from './bundles.ts'

const out = resolve(process.env.PLEACH_OUT ?? 'out')
const scripts = { ...entryPoints, app: 'app/main.ts', pleach: 'cli/launcher.ts' }

export default defineConfig({
  main: {
    // `npm link` sets this mode once, and each build makes the file anew.
    plugins: [{ name: 'executable-command', writeBundle: () => chmod(join(out, 'main', 'pleach.js'), 0o755) }],
    build: {
      outDir: join(out, 'main'),
      target: 'node24',
      externalizeDeps: false,
      rolldownOptions: bundleOptions(scripts),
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
