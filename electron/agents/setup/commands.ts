import { basename, dirname, join, relative, sep } from 'node:path'
import type { SlashCommand } from '../../../shared/contract/setup.ts'
import { projectFolders, userFolders } from '../../settings/agent-folders.ts'
import { describeRule, ruleAgainstName } from './deny-paths.ts'
import { foldersDownTo, type SetupFiles } from './files.ts'
import { splitFrontMatter } from './front-matter.ts'

const longestDescription = 1024
const unsupported = ['allowed-tools', 'disallowed-tools', 'model', 'effort', 'context', 'agent', 'hooks', 'paths']

/** A skill or a slash command. Each skill is a command too. */
export interface Command extends SlashCommand {
  readonly kind: 'skill' | 'command'
  readonly real: string
  readonly shown: string
  readonly body: string
  /** The names of its arguments, in order. */
  readonly parameters: readonly string[]
  readonly forUser: boolean
  readonly forModel: boolean
}

type Source = Pick<Command, 'kind' | 'name'> & { readonly path: string }

/** Of two with one name the first counts: the user's in Claude Code's folders, and the project's in the others. */
function sourcesOf(files: SetupFiles): Source[] {
  const { root, cwd, env } = files.place
  const user = userFolders(env)
  const project = foldersDownTo(root, cwd).toReversed().map(projectFolders)
  const claude = [user, ...project].map((folders) => folders.claude)
  const skillsIn = (folder: string): Source[] =>
    files
      .list(join(folder, 'skills'))
      .map((path) => ({ kind: 'skill', name: basename(path), path: join(path, 'SKILL.md') }))
  const commandsIn = (folder: string, prefix = ''): Source[] =>
    files.listDeep(folder, '.md').map((path) => {
      const name = relative(folder, path).slice(0, -'.md'.length).replaceAll(sep, ':')
      return { kind: 'command', name: prefix + name, path }
    })
  return [
    ...[...claude, ...[...project, user].flatMap(({ agents, codex }) => [agents, codex])].flatMap(skillsIn),
    ...claude.flatMap((folder) => commandsIn(join(folder, 'commands'))),
    ...commandsIn(join(user.codex, 'prompts'), 'prompts:'),
  ]
}

export async function readCommands(files: SetupFiles): Promise<Command[]> {
  const commands = new Map<string, Command>()
  for (const { kind, path, ...source } of sourcesOf(files)) {
    const file = await files.read(kind, path)
    if (!file) continue
    const { fields, body } = await splitFrontMatter(file.text)
    const name = ((kind === 'skill' && fields.text('name')) || source.name).replaceAll(/[\s/]+/g, '-')
    const first = commands.get(name)
    if (first) {
      // Installers link or copy one skill into each agent's folder.
      if (first.body !== body) files.leftOut(kind, path, `${first.shown} has the same name.`, { name })
      continue
    }
    const said = `${fields.text('description')} ${fields.text('when_to_use')}`.trim()
    if (!body && !said) {
      files.leftOut(kind, path, 'It is empty.', { name })
      continue
    }
    const description = (said || body.replace(/^#+\s*/, '').replace(/\n[^]*/, '')).slice(0, longestDescription)
    const rule = ruleAgainstName(files.deny, 'Skill', name)
    const isExplicit =
      fields.flag('disable-model-invocation') || (kind === 'skill' && (await isExplicitOnly(files, path)))
    commands.set(name, {
      kind,
      name,
      description,
      hint: fields.text('argument-hint'),
      real: file.real,
      shown: file.shown,
      body: body || said,
      parameters: fields.list('arguments') ?? [],
      forUser: fields.flag('user-invocable') ?? true,
      forModel: !rule && !isExplicit,
    })
    const withheld = rule ? `It is kept from the model by ${describeRule(rule)}.` : ''
    files.loaded(kind, path, { name, description, note: `${withheld} ${fields.unsupported(unsupported)}`.trim() })
  }
  return [...commands.values()]
}

/** Codex keeps this setting in a file beside the skill. */
async function isExplicitOnly(files: SetupFiles, skill: string): Promise<boolean> {
  const real = await files.find(join(dirname(skill), 'agents', 'openai.yaml'))
  return real !== null && /^\s*allow_implicit_invocation:\s*false\b/m.test(files.textOf('skill', real) ?? '')
}
