import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import { z } from 'zod'
import { projectFolders, userFolders } from '../../settings/agent-folders.ts'
import { parseJson } from '../../settings/parse.ts'
import { realOrSame } from '../../system/paths.ts'
import { foldersDownTo, isFile, type SetupFiles } from './files.ts'
import { isKnownTool, parseToolRule } from './tool-names.ts'

const rules = z.array(z.string()).optional()
const Settings = z.looseObject({ permissions: z.looseObject({ deny: rules }).optional() })
/** What can be made out in a file with a mistake. */
const list = z.preprocess((value) => [value ?? []].flat(), z.array(z.unknown()))
const Salvaged = z
  .looseObject({ permissions: z.looseObject({ deny: list, allow: list, ask: list }).partial().catch({}) })
  .catch({ permissions: {} })

const unsupported = {
  hooks: 'Hooks do not run.',
  enabledPlugins: 'Plugins are not loaded, nor their skills and commands.',
  env: 'Its variables are not set.',
  sandbox: "Pleach's own sandbox applies.",
  outputStyle: 'Output styles are not supported.',
  model: 'Pick the model in the composer, or with --model.',
}
const unsupportedPermissions = {
  defaultMode: 'Pick the approval mode, or Plan first, in the composer.',
  additionalDirectories: 'The file tools work only in the workspace.',
}

/** Fills `files.deny` from Claude Code's settings. A rule only ever forbids, so it needs no trust, and every copy counts. */
export function readDenyRules(files: SetupFiles): void {
  const { root, cwd, env } = files.place
  const { claude } = userFolders(env)
  readSettings(files, join(claude, 'settings.json'), claude)
  for (const folder of foldersDownTo(root, cwd))
    for (const name of ['settings.json', 'settings.local.json'])
      for (const path of files.everywhere(join(projectFolders(folder).claude, name))) readSettings(files, path, folder)
}

function readSettings(files: SetupFiles, path: string, anchor: string): void {
  if (!isFile(path)) return
  const file = files.shown(path)
  const text = files.textOf('deny-rule', realOrSame(path))
  if (text === null) return void files.warnings.push(`${file} cannot be read, so its deny rules are not in force.`)
  const checked = parseJson(text, Settings)
  if ('mistake' in checked) {
    const { line, column, text: cause } = checked.mistake
    const warning = `${file}:${line}:${column}: ${cause}. Some of its deny rules may not be in force.`
    files.warnings.push(warning)
    files.leftOut('deny-rule', path, warning)
  }
  const { permissions, ...others } = Salvaged.parse(parse(text))
  for (const name of permissions.deny?.filter((entry) => typeof entry === 'string') ?? [])
    addDenyRule(files, name, path, anchor)
  if (permissions.allow?.length)
    files.leftOut('other', path, 'Only your answers in Pleach allow anything.', { name: 'permissions.allow' })
  if (permissions.ask?.length)
    files.leftOut('other', path, 'The approval mode alone decides what asks.', { name: 'permissions.ask' })
  for (const [name, note] of Object.entries(unsupportedPermissions))
    if (name in permissions) files.leftOut('other', path, note, { name: `permissions.${name}` })
  for (const [name, note] of Object.entries(unsupported))
    if (name in others) files.leftOut('other', path, note, { name })
}

export function addDenyRule(files: SetupFiles, name: string, path: string, anchor: string): void {
  const objection = (note: string): void => void files.leftOut('deny-rule', path, note, { name })
  const rule = parseToolRule(name)
  if (!rule) {
    const form = 'A rule has the form Tool or Tool(pattern).'
    files.warnings.push(`The deny rule ${JSON.stringify(name)} in ${files.shown(path)} is not in force. ${form}`)
    return objection(form)
  }
  const { tool, pattern } = rule
  if (!isKnownTool(tool)) return objection(`Pleach has no tool like ${tool}.`)
  if (pattern !== null && tool === 'WebFetch' && !pattern.startsWith('domain:'))
    return objection('Write it as WebFetch(domain:example.com).')
  if (pattern !== null && !/^(Bash|Read|Edit|WebFetch|Agent|Skill)$/.test(tool))
    return objection(`${tool} can only be denied as a whole. For paths, use Read(…).`)
  files.deny.rules.push({ tool, pattern, anchor, file: files.shown(path) })
  files.loaded('deny-rule', path, { name })
}
