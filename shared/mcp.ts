export const mcpSources = ['project', 'pleach', 'claude', 'codex'] as const
export type McpSource = (typeof mcpSources)[number]

/** Each state of a server, as people read it. */
export const mcpStates = {
  ready: 'Running',
  starting: 'Starting',
  stopped: 'Not started',
  failed: 'Failed',
  'signed-out': 'Needs sign-in',
  untrusted: 'Waits for trust',
  off: 'Off',
  replaced: 'Not used',
}
export type McpState = keyof typeof mcpStates

/** What a running server offers, as in "3 tools, 1 prompt, resources". */
export function mcpSummary(server: { tools: unknown[]; prompts: unknown[]; hasResources: boolean }): string {
  const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`
  const { tools, prompts, hasResources } = server
  return [
    counted(tools.length, 'tool'),
    prompts.length > 0 && counted(prompts.length, 'prompt'),
    hasResources && 'resources',
  ]
    .filter(Boolean)
    .join(', ')
}
