interface Call {
  readonly name: string
  readonly arguments: object
}

export interface Setup {
  readonly env: Record<string, string>
  /** Files in the agent's home folder. */
  readonly files: Record<string, string>
  /** In place of the preset's command. */
  readonly command?: string[]
  /** The tool calls, in the agent's own vocabulary, that change "hello" to "goodbye" in `file`. */
  readonly calls: Call[]
  /** A call of its own shell. */
  readonly ownShell: (command: string) => Call
  /** What it calls the shell that Pleach lends it. */
  readonly lentShell: Omit<Call, 'arguments'>
}

export const agentIds = ['claude', 'codex', 'gemini', 'opencode'] as const
export type AgentId = (typeof agentIds)[number]

const switchedOn = (...names: string[]): Record<string, string> => Object.fromEntries(names.map((name) => [name, '1']))

const priced = {
  tool_call: true,
  modalities: { input: ['text', 'image'], output: ['text'] },
  limit: { context: 128_000, output: 4096 },
  cost: { input: 4, output: 20 },
}

/** Points each agent at the mock model at `url`, with its updates and telemetry off. */
export const setups: Record<AgentId, (url: string, file: string) => Setup> = {
  claude: (url, file) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'mock',
      ...switchedOn('CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC'),
      ...switchedOn(
        'DISABLE_AUTOUPDATER',
        'DISABLE_TELEMETRY',
        'DISABLE_ERROR_REPORTING',
        'CLAUDE_CODE_ENABLE_TODO_TOOLS',
      ),
    },
    files: {},
    calls: [
      { name: 'Read', arguments: { file_path: file } },
      { name: 'Edit', arguments: { file_path: file, old_string: 'hello', new_string: 'goodbye' } },
    ],
    ownShell: (command) => ({ name: 'Bash', arguments: { command } }),
    lentShell: { name: 'mcp__pleach__shell' },
  }),

  codex: (url, file) => ({
    env: { NO_BROWSER: '1', MOCK_API_KEY: 'mock' },
    files: {
      '.codex/config.toml': [
        'model = "mock"',
        'model_provider = "mock"',
        'check_for_update_on_startup = false',
        'web_search = "disabled"',
        'tools = { update_plan = { enabled = true } }',
        'analytics = { enabled = false }',
        'feedback = { enabled = false }',
        'features = { plugins = false, apps = false }',
        `model_providers.mock = { name = "mock", base_url = "${url}/v1", wire_api = "responses", env_key = "MOCK_API_KEY" }`,
      ].join('\n'),
    },
    calls: [
      {
        name: 'exec_command',
        arguments: {
          cmd: `sed -i s/hello/goodbye/ ${file}`,
          sandbox_permissions: 'require_escalated',
          justification: 'Change the greeting',
        },
      },
    ],
    ownShell: (cmd) => ({
      name: 'exec_command',
      arguments: { cmd, sandbox_permissions: 'require_escalated', justification: 'Try' },
    }),
    lentShell: { name: 'mcp__pleach/shell' },
  }),

  gemini: (url, file) => ({
    env: { GEMINI_API_KEY: 'mock', GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    files: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        telemetry: { enabled: false },
        privacy: { usageStatisticsEnabled: false },
        tools: { useRipgrep: false },
      }),
    },
    // A named model spares the mock the requests that would choose one.
    command: ['gemini', '--acp', '-m', 'gemini-2.5-pro'],
    calls: [
      { name: 'read_file', arguments: { file_path: file } },
      {
        name: 'replace',
        arguments: { file_path: file, instruction: 'Change the greeting', old_string: 'hello', new_string: 'goodbye' },
      },
    ],
    ownShell: (command) => ({ name: 'run_shell_command', arguments: { command } }),
    lentShell: { name: 'mcp_pleach_shell' },
  }),

  opencode: (url, file) => ({
    env: {
      ...switchedOn('OPENCODE_DISABLE_AUTOUPDATE', 'OPENCODE_DISABLE_MODELS_FETCH', 'OPENCODE_DISABLE_DEFAULT_PLUGINS'),
      ...switchedOn('OPENCODE_DISABLE_LSP_DOWNLOAD', 'OPENCODE_DISABLE_CLAUDE_CODE', 'OPENCODE_PURE'),
      npm_config_offline: 'true',
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        autoupdate: false,
        share: 'disabled',
        lsp: false,
        formatter: false,
        enabled_providers: ['mock'],
        model: 'mock/m',
        small_model: 'mock/m',
        provider: {
          mock: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: 'mock' },
            models: { m: priced, n: { ...priced, reasoning: true, variants: { low: {}, high: {} } } },
          },
        },
      }),
    },
    files: {},
    calls: [
      { name: 'read', arguments: { filePath: file } },
      { name: 'edit', arguments: { filePath: file, oldString: 'hello', newString: 'goodbye' } },
    ],
    ownShell: (command) => ({ name: 'bash', arguments: { command } }),
    lentShell: { name: 'pleach_shell' },
  }),
}
