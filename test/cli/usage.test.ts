import { join } from 'node:path'
import { execa } from 'execa'
import { expect, vi } from 'vitest'
import { plainText, toJson, visibleText } from '../../electron/system/plain-text.ts'
import { runCommandLine } from '../../electron/cli/program.ts'
import { pleach, pleachJson } from '../support/cli.ts'
import { addressOf, test } from '../support/host.ts'

test('the commands and their flags change only on purpose', async () => {
  async function helpOf(...command: string[]): Promise<string> {
    const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true)
    await runCommandLine([...command, '--help'])
    const stdout = write.mock.calls.map(([text]) => text).join('')
    write.mockRestore()
    const names = [...(stdout.split('\nCommands:\n')[1] ?? '').matchAll(/^ {2}(?!help)(\w+)/gm)].map(
      (match) => match[1]!,
    )
    let help = stdout.replace(/\nGlobal Options:\n(.+\n)+/, '')
    for (const name of names) help += `\n${await helpOf(...command, name)}`
    return help
  }
  await expect(await helpOf()).toMatchFileSnapshot('flags.snap')
})

test.for([
  [['revert'], "missing required argument 'ID'"],
  [['revret'], 'no command or folder named "revret"'],
  [['log', '--all'], "unknown option '--all'"],
  [['run', '--approve', 'some', 'hello'], 'ask, edits, auto, all'],
  [['run', ' '], 'empty'],
  [['run', '--new', '--session', 'abc', 'hello'], '--session'],
  [['spawn', 'hello', '--', 'true'], 'not both'],
  [['serve', '--port', '70000'], '65535'],
  [['worktree'], 'Name a command'],
] as const)('wrong usage exits with 2 and starts no host: %j', async ([args, message], { scratch }) => {
  const error = { code: 'InvalidInputError', message: expect.stringContaining(message) }
  expect(await pleachJson(scratch, ...args)).toEqual({ exitCode: 2, value: { error } })
  expect(addressOf(scratch)).toBeNull()
})

test('without --json, a failure goes to standard error', async ({ scratch }) => {
  const { exitCode, stdout, stderr } = await pleach(scratch, '-C', 'nowhere', 'log')
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: '' })
  expect(stderr).toContain('pleach: There is no folder nowhere')
})

test('a command loads no package but the argument parser and the data folder lookup', async ({ scratch }) => {
  const spy = `import { registerHooks } from 'node:module'
    registerHooks({ load: (url, context, next) => (console.error(url), next(url, context)) })`
  await scratch.write('spy.mjs', spy)
  const source = join(import.meta.dirname, '../../electron/cli/main.ts')
  const args = ['--import', join(scratch.directory, 'spy.mjs'), source, 'stop']
  const { stderr } = await execa(process.execPath, args, { env: scratch.env, extendEnv: false })
  const packages = new Set(stderr.match(/(?<=node_modules\/)[^/]+/g))
  packages.delete('is-safe-filename')
  expect([...packages].toSorted()).toEqual(['commander', 'env-paths'])
})

test('text cannot drive the terminal, and an approval hides nothing', () => {
  const text = 'a\x1b[2Jb\x1b]52;c;aGk=\x07c\rd\x9b1m\b\r\n\té'
  expect(plainText(text)).toBe('abcd\r\n\té')
  expect(plainText('split \x1b') + plainText('[2J')).toBe('split [2J')
  expect(visibleText('ls \x1b]0;x; rm a\x07\u202e')).toBe('ls \\u001b]0;x; rm a\\u0007\\u202e')
  expect(toJson(text)).toMatch(/^[ -~é]+$/)
  expect(JSON.parse(toJson(text))).toBe(text)
})
