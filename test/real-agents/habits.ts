import type { AgentId, Setup } from './setups.ts'

type Call = Setup['calls'][number]

/** How an agent's model uses what the agent offers. Null where it has no such tool over the protocol. */
export interface Habits {
  /** One to choose for the branch, and another to ask for with one message. */
  readonly models: readonly [string, string]
  readonly todo: Call
  readonly look: (image: string) => Call
  /** After the calls of its setup, where those show no diff. */
  readonly patch?: Call
  readonly serve: Call
  /** The options that make it plan. */
  readonly planning: Record<string, string>
  readonly ask: Call | null
  readonly propose: Call | string | null
  readonly command: string
}

const question = {
  question: 'Which colour?',
  header: 'Colour',
  options: [
    { label: 'Red', description: 'Warm' },
    { label: 'Blue', description: 'Cold' },
  ],
}
const escalated = { sandbox_permissions: 'require_escalated', justification: 'Try' }

export const habits: Record<AgentId, Habits> = {
  claude: {
    models: ['sonnet', 'haiku'],
    todo: { name: 'TaskCreate', arguments: { subject: 'Look', description: 'Look' } },
    look: (file_path) => ({ name: 'Read', arguments: { file_path } }),
    serve: { name: 'Bash', arguments: { command: 'sleep 600', run_in_background: true } },
    planning: { mode: 'plan' },
    ask: { name: 'AskUserQuestion', arguments: { questions: [{ ...question, multiSelect: false }] } },
    propose: { name: 'ExitPlanMode', arguments: { plan: 'Paint it.' } },
    command: 'compact',
  },
  codex: {
    models: ['gpt-5.5', 'gpt-5.6-terra'],
    todo: { name: 'update_plan', arguments: { plan: [{ step: 'Look', status: 'pending' }] } },
    look: (path) => ({ name: 'view_image', arguments: { path } }),
    patch: {
      name: 'exec_command',
      arguments: { cmd: "apply_patch <<'E'\n*** Begin Patch\n*** Add File: new.txt\n+goodbye\n*** End Patch\nE" },
    },
    serve: { name: 'exec_command', arguments: { cmd: 'sleep 600', yield_time_ms: 250, ...escalated } },
    planning: { collaboration_mode: 'plan' },
    ask: { name: 'request_user_input', arguments: { questions: [{ ...question, id: 'colour' }] } },
    propose: '<proposed_plan>\nPaint it.\n</proposed_plan>',
    command: 'compact',
  },
  gemini: {
    models: ['gemini-3-flash-preview', 'gemini-2.5-pro'],
    todo: { name: 'write_todos', arguments: { todos: [{ description: 'Look', status: 'pending' }] } },
    look: (file_path) => ({ name: 'read_file', arguments: { file_path } }),
    serve: { name: 'run_shell_command', arguments: { command: 'sleep 600', is_background: true } },
    planning: { mode: 'plan' },
    ask: null,
    propose: null,
    command: 'memory',
  },
  opencode: {
    models: ['mock/n', 'mock/m'],
    todo: { name: 'todowrite', arguments: { todos: [{ content: 'Look', status: 'pending', priority: 'high' }] } },
    look: (filePath) => ({ name: 'read', arguments: { filePath } }),
    serve: { name: 'bash', arguments: { command: 'sleep 600 >/dev/null 2>&1 &' } },
    planning: { mode: 'plan' },
    ask: null,
    propose: null,
    command: 'init',
  },
}
