import { lstat, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from 'vitest'
import { SettingsFile } from '../../electron/settings/settings-file.ts'
import { test } from '../support/host.ts'
import type { Scratch } from '../support/scratch.ts'

async function settingsFile(scratch: Scratch, content?: string | Buffer): Promise<SettingsFile> {
  if (content !== undefined) await scratch.write('settings.json', content)
  return new SettingsFile(join(scratch.directory, 'settings.json'), () => {})
}

test('a missing, empty or comments-only file means the defaults, and can be set', async ({ scratch }) => {
  for (const content of [undefined, '', '// to do']) {
    const file = await settingsFile(scratch, content)
    expect(file.read()).toMatchObject({ problem: null, settings: { approve: 'auto', limits: { keepDays: 90 } } })
    expect(file.set(['limits', 'keepDays'], 3).limits.keepDays).toBe(3)
  }
  expect(await scratch.read('settings.json')).toMatch(/^\/\/ to do\n\{/)
})

test('a change keeps comments, the byte order mark, CRLF and tabs', async ({ scratch }) => {
  const text = '\uFEFF{\r\n\t// careful\r\n\t"approve": "ask", /* für mich */\r\n\t"theme": "dark",\r\n}\r\n'
  const file = await settingsFile(scratch, text)
  expect(file.read()).toMatchObject({ problem: null, settings: { approve: 'ask', theme: 'dark' } })
  file.set(['theme'], 'light')
  expect(await scratch.read('settings.json')).toBe(text.replace('dark', 'light'))
  file.set(['editor'], 'zed')
  expect(await scratch.read('settings.json')).toContain('"light",\r\n\t"editor": "zed"')
})

test('removing a value returns it to its default, and keeps the comments around it', async ({ scratch }) => {
  const file = await settingsFile(
    scratch,
    '{\n  // top\n  "theme": "dark", // why dark\n  // careful\n  "approve": "ask", // really\n  "editor": "zed" // last\n}\n',
  )
  expect(file.set(['theme'], undefined)).toMatchObject({ theme: 'system', approve: 'ask' })
  expect(file.set(['editor'], undefined).editor).toBe('code')
  expect(file.set(['limits', 'spares'], undefined).limits.spares).toBe(8)
  expect(await scratch.read('settings.json')).toBe(
    '{\n  // top\n  // why dark\n  // careful\n  "approve": "ask" // really\n  // last\n}\n',
  )
})

test.for([
  ['{\n  "theme": "dark"\n  "approve": "ask"\n}', ':3:3: a comma is missing'],
  ['{\r\n  "theme": "pink"\r\n}', ':2:12: theme: Invalid option'],
  ['\uFEFF{ "limits": { "keepdays": 3 } }', ':1:15: there is no setting "limits.keepdays"'],
  ['{\n "approve": "ask",\n "approve": "all"\n}', ':3:2: "approve" is set twice'],
  ['{ "editor": "C:\\Programs\\code" }', 'a backslash must be written twice'],
  ['{ “theme”: “dark” }', ':1:3: this is not JSON: “theme” is neither a number nor text in straight double quotes'],
  ['{ "limits": { "keepDays": Infinity } }', ':1:27: this is not JSON: Infinity is neither a number'],
  ['{\n\u00A0\u00A0"theme": "dark"\n}', ':2:1: this is not JSON: it has a special space'],
  ['{ "agents": { "mine": {} } }', ':1:23: agents.mine.command'],
  ['[]', ':1:1: the settings: Invalid input'],
  [Buffer.from('\uFEFF{}', 'utf16le'), 'is not UTF-8'],
  [Buffer.from('{ "editor": "café" }', 'latin1'), 'is not UTF-8'],
] as const)(
  'a mistake is reported with its place, and the file is left alone: %#',
  async ([content, problem], { scratch }) => {
    const file = await settingsFile(scratch, content)
    expect(file.read().problem).toContain(problem)
    expect(() => file.set(['theme'], 'light')).toThrow(problem)
    expect(await scratch.read('settings.json')).toBe(content.toString())
  },
)

test('the last good settings hold while the file has a mistake', async ({ scratch }) => {
  const file = await settingsFile(scratch, '{ "approve": "ask" }')
  file.read()
  await scratch.write('settings.json', '{ "approve": "all" ')
  expect(file.read()).toMatchObject({ settings: { approve: 'ask' }, problem: expect.stringContaining('closing }') })
  await scratch.write('settings.json', '{ "approve": "all" }')
  expect(file.read()).toMatchObject({ settings: { approve: 'all' }, problem: null })
})

test('a value that is not allowed is refused, and nothing is written', async ({ scratch }) => {
  const file = await settingsFile(scratch, '{ "theme": "dark" }')
  expect(() => file.set(['limits', 'keepDays'], -1)).toThrow('limits.keepDays')
  expect(() => file.set(['theme', 'shade'], 1)).toThrow('no setting "theme.shade"')
  expect(() => file.set(['colour'], 'red')).toThrow('no setting "colour"')
  expect(await scratch.read('settings.json')).toBe('{ "theme": "dark" }')
})

test('a settings file that is a link stays a link', async ({ scratch }) => {
  await scratch.write('dotfiles/pleach.json', '{}')
  await symlink('dotfiles/pleach.json', join(scratch.directory, 'settings.json'))
  const file = await settingsFile(scratch)
  file.set(['theme'], 'dark')
  expect((await lstat(file.path)).isSymbolicLink()).toBe(true)
  expect(JSON.parse(await scratch.read('dotfiles/pleach.json'))).toEqual({ theme: 'dark' })
})

test('no backup or trash expires by a default while the limits cannot be read', async ({ scratch }) => {
  const file = await settingsFile(scratch, '{ "limits": { "keepDays": 3650 ')
  const { keepDays, trashDays, storeGigabytes, trashGigabytes } = file.inForce().limits
  expect(Math.min(keepDays, trashDays, storeGigabytes, trashGigabytes)).toBeGreaterThan(3650)
  await scratch.write('settings.json', '{ "limits": { "keepDays": 3650 } }')
  expect(file.inForce().limits).toMatchObject({ keepDays: 3650, trashDays: 7 })
})

test('a value that could never work is refused with its cause', async ({ scratch }) => {
  const text = '{ "providers": { "compatible": { "baseUrl": "http://localhost:1234/v1" } } }'
  const file = await settingsFile(scratch, text)
  const address = ['providers', 'compatible', 'baseUrl']
  for (const [path, value, cause] of [
    [address, 'localhost:1234/v1', 'does not start with http:// or https://'],
    [address, 'htp://localhost/v1', 'does not start with http:// or https://'],
    [address, 'example.invalid/v1', 'not an address like http://'],
    [address, 'http://localhost/v1 key', 'has a space'],
    [['model'], 'gpt-5', '"gpt-5" is not provider/model'],
    [['models', 'opnai/gpt-5', 'inputPrice'], 1, '"opnai/gpt-5" is not provider/model'],
    [['agents', 'builtin'], { command: ['mine'] }, 'the built-in agent'],
    [['agents', 'mine'], { command: [''] }, 'names no program'],
    [['agents', ' '], { command: ['mine'] }, 'needs a name'],
    [['editor'], ' ', 'needs a command'],
    [['limits', 'dollarsPerSession'], '2,50', 'expected number, received string'],
  ] as const) {
    expect(() => file.set(path, value)).toThrow(cause)
  }
  expect(await scratch.read('settings.json')).toBe(text)
})

test('a file that holds an unusable address still opens whole, and can be changed and mended', async ({ scratch }) => {
  const file = await settingsFile(
    scratch,
    '{ "approve": "ask", "providers": { "openai": { "baseUrl": "host:1/v1" } } }',
  )
  expect(file.read()).toMatchObject({ problem: null, settings: { approve: 'ask' } })
  expect(file.set(['theme'], 'dark').theme).toBe('dark')
  const baseUrl = 'http://host:1/v1'
  expect(file.set(['providers', 'openai', 'baseUrl'], baseUrl).providers).toEqual({ openai: { baseUrl } })
})
