import type { CopyRecord } from '../../../db/dependencies.ts'

/** How a kind of folder is copied. The patterns match paths inside it. */
interface Rules {
  /** What holds paths that cannot be rewritten, and is made again when it is needed. */
  readonly leftOut?: RegExp
  /** What may say where the folder or the project lies. */
  readonly naming?: RegExp
  /** The time that every file gets, in seconds. By default it keeps its own, by which Python trusts its bytecode. */
  readonly time?: number
}

export const rules: Record<CopyRecord['kind'], Rules> = {
  node: {
    leftOut: /^\.(cache|tmp|vite(-temp|st)?)$/,
    naming: /(^|\/)\.bin\/[^/]+$|^\.(modules\.yaml|pnpm-[\w-]+\.json|package-map\.json)$/,
  },
  python: {
    // Windows' launchers hold their interpreter's path among machine code.
    leftOut: /(^bin|site-packages)\/__pycache__$|-pytest-[^/]*\.pyc$|^Scripts\/(?!python)[^/]*\.exe$|^\.lock$/,
    naming:
      /^(pyvenv\.cfg|\.project|(bin|Scripts)\/[^/]+)$|site-packages\/[^/]+(\.(pth|py|egg-link)|\/direct_url\.json)$/,
  },
  plain: {},
  // Cargo goes by time stamps. Beside such old output, all of the project's own sources are new, and no other crate's.
  cargo: { leftOut: /(^|\/)incremental$/, time: 24 * 60 * 60 },
  cache: { leftOut: /^(daemon|cookies)$/ },
}
