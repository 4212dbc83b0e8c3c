import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Variables } from '../system/environment.ts'
import { namesInReach } from '../system/stats.ts'
import { homeOf } from '../system/user-home.ts'

export type AgentFolders = Readonly<Record<'claude' | 'codex' | 'agents', string>>

/** Where Claude Code, Codex and the Agent Skills convention keep a user's own files. */
export function userFolders(env: Variables): AgentFolders {
  const home = homeOf(env)
  return {
    claude: resolve(home, env.CLAUDE_CONFIG_DIR || '.claude'),
    codex: resolve(home, env.CODEX_HOME || '.codex'),
    agents: join(home, '.agents'),
  }
}

export function projectFolders(folder: string): AgentFolders {
  return { claude: join(folder, '.claude'), codex: join(folder, '.codex'), agents: join(folder, '.agents') }
}

export function skillFolders(folders: AgentFolders): string[] {
  return Object.values(folders)
    .flatMap((folder) => namesInReach(join(folder, 'skills')).map((name) => join(folder, 'skills', name)))
    .filter((folder) => existsSync(join(folder, 'SKILL.md')))
}
