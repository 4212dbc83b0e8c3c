/** What Pleach, git's hook managers, editors and other agents run from a project without being asked. */
export const runLaterNames = `.pleach.json .mcp.json .husky .githooks .pre-commit-config.yaml lefthook.yml
  .claude/settings.json .claude/settings.local.json .claude/hooks .claude/agents .claude/commands .claude/skills
  .codex .cursor/mcp.json .gemini .opencode opencode.json opencode.jsonc .vscode/mcp.json
  .vscode/tasks.json`.split(/\s+/)
