import { basename, join } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import type { Role } from '../../db/branches.ts'
import { projectFolders, userFolders } from '../../settings/agent-folders.ts'
import type { Command } from './commands.ts'
import { describeRule, ruleAgainstName } from './deny-paths.ts'
import { foldersDownTo, type SetupFile, type SetupFiles } from './files.ts'
import { Fields, splitFrontMatter } from './front-matter.ts'
import { givesTool } from './tool-names.ts'

const longestDescription = 2000
const writing = ['Edit', 'Write', 'Bash', 'mcp__*']
const unsupported = ['hooks', 'mcpServers', 'mcp_servers', 'memory', 'maxTurns', 'effort', 'model_reasoning_effort']

/** Claude Code's and Codex's sub-agents. Of two with one name, the project's counts. */
export async function readRoles(files: SetupFiles, commands: readonly Command[]): Promise<Role[]> {
  const { root, cwd, env } = files.place
  const paths = [...foldersDownTo(root, cwd).toReversed().map(projectFolders), userFolders(env)].flatMap((folders) => [
    ...files.listDeep(join(folders.claude, 'agents'), '.md'),
    ...files.listDeep(join(folders.codex, 'agents'), '.toml'),
  ])
  const roles = new Map<string, Role>()
  for (const path of paths) {
    const file = await files.read('sub-agent', path)
    const parsed =
      file && (await parse(file).catch((error: unknown) => files.leftOut('sub-agent', path, messageOf(error))))
    if (!parsed) continue
    const { fields, body } = parsed
    const role = toRole(path, fields, body, commands)
    const { name, description } = role
    const rule = ruleAgainstName(files.deny, 'Agent', name)
    if (rule) files.leftOut('sub-agent', path, `It is kept from the model by ${describeRule(rule)}.`, { name })
    else if (!description) files.leftOut('sub-agent', path, 'It has no "description" of when to use it.', { name })
    else if (roles.has(name)) files.leftOut('sub-agent', path, 'A nearer one has the same name.', { name })
    else {
      roles.set(name, role)
      const model = fields.text('model')
      const unknown = role.tools?.filter((entry) => !givesTool(entry)) ?? []
      const notes = [
        model && model !== 'inherit' && !role.model && `It runs on its lead's model: "${model}" is no full name.`,
        /^(accept|bypass|dont|auto)/.test(fields.text('permissionMode')) && "It keeps its lead's approval mode.",
        role.tools?.some((tool) => tool.includes('(')) && 'A tool that "tools" narrows with (…) is given whole.',
        unknown.length > 0 && `Pleach has no tool like ${unknown.join(', ')}.`,
        fields.unsupported(unsupported),
      ]
      files.loaded('sub-agent', path, { name, description, note: notes.filter(Boolean).join(' ') })
    }
  }
  return [...roles.values()]
}

async function parse({ path, text }: SetupFile): Promise<{ fields: Fields; body: string }> {
  if (path.endsWith('.md')) return splitFrontMatter(text)
  const { developer_instructions: body, ...rest } = (await import('smol-toml')).parse(text)
  return { fields: new Fields(Object.entries(rest)), body: typeof body === 'string' ? body.trim() : '' }
}

function toRole(path: string, fields: Fields, body: string, commands: readonly Command[]): Role {
  const skills = commands.filter(({ name, forModel }) => forModel && fields.list('skills')?.includes(name))
  const onlyReads = fields.text('permissionMode') === 'plan' || fields.text('sandbox_mode') === 'read-only'
  return {
    name: fields.text('name') || basename(path).replace(/\.\w+$/, ''),
    description: fields.text('description').slice(0, longestDescription),
    instructions: [body, ...skills.map((skill) => `The skill in ${skill.real}:\n\n${skill.body}`)].join('\n\n'),
    model: fullName(fields.text('model')),
    // Claude Code lists a definition without limits as "All tools", and people copy that.
    tools: /^(all( tools)?|inherit)$/i.test(fields.text('tools')) ? null : fields.list('tools'),
    withheld: [...(fields.list('disallowedTools') ?? []), ...(onlyReads ? writing : [])],
  }
}

/** Null for an alias such as `sonnet`. */
function fullName(model: string): string | null {
  if (model.includes('/')) return model
  if (model.startsWith('claude-')) return `anthropic/${model}`
  return /^(gpt-|o\d)/.test(model) ? `openai/${model}` : null
}
