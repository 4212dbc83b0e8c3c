import type { Approval } from './sessions.ts'

/** What a call wants beyond the workspace, and what allowing it means. */
interface Wish {
  /** It follows the agent's name. */
  readonly wants: string
  readonly consequence: string
  /** The command or call behind it; empty where `wants` says it all. */
  readonly call: string
}

/** Null for an ordinary call, whose tool and detail say all. */
export function wishOf({ kind, tool, title, detail, outside }: Approval): Wish | null {
  const call = title === detail ? '' : title
  if (kind === 'host') {
    const consequence = 'Allowing it holds for the rest of this session. Revert cannot take back what is sent there.'
    return { wants: `wants to reach ${detail}`, consequence, call }
  }
  if (kind === 'secret') {
    const consequence = 'The file may hold secrets, and what the agent reads goes to its model’s provider.'
    return { wants: `wants to read ${detail}`, consequence, call }
  }
  if (kind === 'price') {
    const consequence =
      'Your spending limit cannot stop it until you enter its prices in Settings. Allow holds for this session.'
    return { wants: `wants to use ${detail}, whose price is not known`, consequence, call }
  }
  // Another agent's own tool of that name has it as its title too.
  if (tool === 'spawn_agent' && title !== tool) {
    const consequence = `${title} runs outside the sandbox and uses its own account. Allow holds for this session.`
    return { wants: `wants to give a task to ${title}`, consequence, call: detail }
  }
  if (outside === null) return null
  const consequence = 'It can then do whatever you can. Revert cannot take back what it does outside the workspace.'
  return { wants: 'wants to leave the sandbox', consequence, call: detail }
}
