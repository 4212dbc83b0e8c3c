import { delimiter, isAbsolute } from 'node:path'
import { mapValues, pickBy } from 'es-toolkit'
import type { McpSource } from '../../../shared/mcp.ts'
import { projectFileTest, withOuterPath } from '../../git/project-folders.ts'
import type { Variables } from '../../system/environment.ts'
import type { McpServer } from './entry.ts'

// Servers run outside the sandbox, and `npx`, `uv run`, `python -m` and version managers run what their folder holds.
// A confined command can write the workspace, so the user's own servers get none of its code unless their entry asks.

/** Why a server starts in a folder of Pleach's own: its entry names none, or one that is not trusted. */
export type KeptOut = 'unnamed' | 'untrusted'

export const keptOutNotes: Record<KeptOut, string> = {
  unnamed: `It starts in a folder of Pleach's own. If it needs the project's files, add "cwd": "." to its entry.`,
  untrusted: `It starts in a folder of Pleach's own, since the project is not trusted.`,
}

export function whyKeptOut(source: McpSource, server: McpServer, root: string, isTrusted: boolean): KeptOut | null {
  if (source === 'project' || server.type !== 'stdio') return null
  if (!server.cwd) return 'unnamed'
  return !isTrusted && projectFileTest(root)(server.cwd) ? 'untrusted' : null
}

const listsCode =
  /^(PYTHON(PATH|HOME|USERBASE)|VIRTUAL_ENV|CONDA_PREFIX|UV_(PROJECT(_ENVIRONMENT)?|PYTHON|CONFIG_FILE)|NODE_PATH|npm_config_(local_prefix|prefix|userconfig)|GEM_(HOME|PATH)|BUNDLE_GEMFILE|RUBYLIB|PERL5LIB|CLASSPATH|(DY)?LD_LIBRARY_PATH)$/i

/** Without the places in a project where a program would look for code, as after `source .venv/bin/activate`. */
export function withoutProjectCode(env: Variables, root: string): Variables {
  const isProjectFile = projectFileTest(root)
  const isOuter = (path: string): boolean => !isAbsolute(path) || !isProjectFile(path)
  const outer = mapValues(withOuterPath(env, root, root), (value, name) =>
    listsCode.test(name) ? value.split(delimiter).filter(isOuter).join(delimiter) : value,
  )
  return pickBy(outer, (value, name) => value !== '' || !listsCode.test(name)) as Variables
}
