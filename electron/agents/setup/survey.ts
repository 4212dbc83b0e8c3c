import { existsSync } from 'node:fs'
import { dirname, join, parse, resolve } from 'node:path'
import { rgPath } from '@vscode/ripgrep'
import { uniq, uniqBy } from 'es-toolkit'
import type { SetupItem } from '../../../shared/setup-items.ts'
import type { NamedText } from '../../../shared/projects.ts'
import { spawner } from '../../git/spawner/client.ts'
import { userFolders } from '../../settings/agent-folders.ts'
import { readCommands } from './commands.ts'
import { readDenyRules } from './deny-rules.ts'
import { foldersDownTo, isFile, SetupFiles } from './files.ts'
import { guideNames, Guides } from './guides.ts'
import { readRoles } from './roles.ts'
import type { SetupPlace } from './types.ts'

const mostNested = 200

const otherAgents = 'Import it from AGENTS.md with an @ before its path.'
const ofCodex = {
  'config.toml': "Of Codex's settings, only the MCP servers in your own are read.",
  rules: "Codex's rules are not read. Deny rules go in .claude/settings.json.",
  'hooks.json': 'Hooks do not run.',
}
const inProject = {
  'GEMINI.md': otherAgents,
  '.cursorrules': otherAgents,
  '.windsurfrules': otherAgents,
  '.github/copilot-instructions.md': otherAgents,
  '.cursor/rules': "Cursor's rules are not read.",
  '.cursor/mcp.json': 'Servers go in .mcp.json.',
  '.vscode/mcp.json': 'Servers go in .mcp.json.',
}

/** All that a turn in this place could load, and all that it would not. Without `nested`, subfolders are not searched. */
export async function surveySetup(
  place: SetupPlace,
  { nested }: { nested: boolean },
): Promise<{ items: SetupItem[]; waiting: NamedText[] }> {
  const files = new SetupFiles(place)
  readDenyRules(files)
  const guides = new Guides(files)
  await guides.atStart()
  const atStart = files.items.length
  if (nested) await guides.forPaths(await nestedGuides(place))
  await guides.takeRest()
  for (const item of files.items.slice(atStart))
    if (item.loaded) item.description ||= 'Given once the agent works on the files that it is for'
  await readRoles(files, await readCommands(files))
  noteUnsupported(files)
  return { items: uniqBy(files.items, (item) => JSON.stringify(item)), waiting: files.waiting }
}

async function nestedGuides({ root, origins }: SetupPlace): Promise<string[]> {
  // A glob brings back an ignored file, but no ignored folder.
  const globs = guideNames.map((name) => `--glob=**/${name}`)
  const args = ['--no-config', '--files', '--null', '--hidden', '--no-messages', ...globs, '--glob=!.git']
  const lists = await Promise.all(
    [root, ...origins].map((cwd) =>
      spawner().run({ program: rgPath, args: [...args, '.'], cwd, env: { ...process.env } }),
    ),
  )
  const names = uniq(lists.flatMap(({ output }) => Buffer.from(output).toString().split('\0').filter(Boolean)))
  return names
    .toSorted()
    .slice(0, mostNested)
    .map((name) => resolve(root, name))
}

function noteUnsupported(files: SetupFiles): void {
  const { root, origins, env } = files.place
  const places: [folder: string, notes: Record<string, string>][] = [
    [root, inProject],
    [join(root, '.codex'), ofCodex],
    [userFolders(env).codex, ofCodex],
  ]
  for (const [folder, notes] of places) {
    for (const [name, note] of Object.entries(notes)) {
      const path = join(folder, name)
      const isImported = files.items.some(({ file }) => file === files.shown(path))
      if (!isImported && files.everywhere(path).some(existsSync)) files.leftOut('other', path, note)
    }
  }
  const checkout = origins.at(-1) ?? root
  for (const folder of foldersDownTo(parse(checkout).root, dirname(checkout))) {
    for (const path of [join(folder, 'AGENTS.md'), join(folder, 'CLAUDE.md')].filter(isFile))
      if (!files.items.some(({ file }) => file === files.shown(path)))
        files.leftOut('instructions', path, 'It lies above the project. Import it from CLAUDE.local.md.')
  }
}
