import type { NamedText } from '../../../shared/projects.ts'
import type { Role } from '../../db/branches.ts'
import type { Variables } from '../../system/environment.ts'

/** Where a set-up is looked for. */
export interface SetupPlace {
  readonly root: string
  readonly cwd: string
  /** The workspaces that this one stems from, nearest first. They stand in for the files that git did not bring. */
  readonly origins: readonly string[]
  readonly env: Variables
  readonly trusted: readonly NamedText[]
}

/** A file of instructions, or one that it imports. */
export interface Guide {
  readonly file: string
  readonly text: string
}

/** `tool(pattern)`, or without a pattern the whole tool. */
export interface DenyRule {
  readonly tool: string
  readonly pattern: string | null
  readonly file: string
  /** The folder that a pattern's leading `/` stands for. */
  readonly anchor: string
}

export interface DenyRules extends Pick<SetupPlace, 'root' | 'cwd' | 'origins'> {
  readonly home: string
  readonly rules: readonly DenyRule[]
}

/** What the built-in agent's process gets of the set-up. */
export interface TurnSetup {
  readonly guides: readonly Guide[]
  readonly skills: readonly { readonly name: string; readonly description: string; readonly path: string }[]
  /** The skills' folders, which the file tools may read wherever they are. */
  readonly readable: readonly string[]
  readonly roles: readonly Role[]
  /** The agent's own. */
  readonly role: Role | null
  readonly deny: DenyRules
  /** The shell lines whose output the prompt's slash command asks for. */
  readonly commandLines: readonly string[]
  /** What the user should hear of in the chat. */
  readonly warnings: readonly string[]
}
