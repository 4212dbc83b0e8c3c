/** What Pleach, git's hook managers, editors and other agents run from a project without being asked. */
export const runLaterNames = `.pleach.json .mcp.json .husky .githooks .pre-commit-config.yaml lefthook.yml
  .claude/settings.json .claude/settings.local.json .claude/hooks .codex/config.toml .cursor/mcp.json
  .gemini/settings.json .opencode/plugin .opencode/plugins opencode.json opencode.jsonc .vscode/mcp.json
  .vscode/tasks.json`.split(/\s+/)
