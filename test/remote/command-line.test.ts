import { cp, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished } from 'vitest'
import { contractDigest } from '../../electron/system/contract-digest.ts'
import { entryPoint } from '../../electron/system/entry-points.ts'
import { quoteWord } from '../../electron/system/shell-words.ts'
import { version } from '../../electron/system/version.ts'
import { Box } from '../support/box.ts'
import { pleach, pleachJson } from '../support/cli.ts'
import { addressOf, patiently, test as base } from '../support/host.ts'
import { script, startScriptedModel } from '../support/model.ts'

const test = base
  .extend<{ box: Box }>({
    box: async ({ scratch }, use) => {
      const box = await new Box().start(scratch)
      await use(box)
      await box.remove()
    },
  })
  .skipIf(process.platform === 'win32')

const failure = (code: string, text: string): unknown => ({
  exitCode: 1,
  value: { error: { code, message: expect.stringContaining(text) } },
})

test('commands act on the other machine, which gets only the variables that are named', async ({ scratch, box }) => {
  const model = await startScriptedModel()
  await box.setProfile({ ...model.env, FROM_PROFILE: 'there' })
  Object.assign(scratch.env, { PLEACH_API_KEY: 'key-of-the-laptop', LAPTOP_ONLY: 'private' })
  await box.write('src/a.txt', 'one\n')
  await box.repo()
  const there = (...args: string[]) => pleachJson(scratch, '--ssh', 'box', '-C', '../project/src', ...args)

  const { value: turn } = await there('exec', '--', 'sh', '-c', 'echo two >> a.txt; env')
  expect(turn.text).toContain('FROM_PROFILE=there')
  expect(turn.text).not.toMatch(/key-of-the-laptop|LAPTOP_ONLY/)
  expect(await box.read('src/a.txt')).toBe('one\ntwo\n')
  expect((await there('revert', turn.id, '--file', 'a.txt', '--unsure', 'take')).value.status).toBe('applied')
  expect(await box.read('src/a.txt')).toBe('one\n')

  expect((await there('--send-env', 'PLEACH_API_KEY', 'run', script('Hello.'))).value.text).toBe('Hello.')
  expect(model.authorizations.splice(0)).toContain('Bearer key-of-the-laptop')
  expect((await there('run', script('Again.'))).value.text).toBe('Again.')
  expect(model.authorizations).not.toContain('Bearer key-of-the-laptop')
  await model.close()

  const endless = pleach(
    scratch,
    '--ssh',
    'box',
    '-C',
    box.directory,
    '--json',
    'exec',
    '--',
    'sh',
    '-c',
    'touch began; sleep 600',
  )
  await expect.poll(() => box.exists('began'), patiently).toBe(true)
  endless.kill('SIGINT')
  expect(JSON.parse((await endless).stdout).status).toBe('interrupted')

  const via = (...args: string[]) => pleachJson(scratch, '--via', 'ssh box', ...args)
  expect((await via('-C', box.directory, 'log')).value).toContainEqual(expect.objectContaining({ id: turn.id }))
  expect(await via('-C', scratch.directory + '/no', 'log')).toEqual(failure('NotFoundError', 'on box'))
  const { value: inHome } = await via('-C', join(scratch.env.HOME!, 'shop'), 'log')
  expect(inHome.error.message).toContain('put it in quotes')
  const variables = Object.entries(box.env).map(([name, value]) => `'${name}=${value}'`)
  for (const prefix of [`env -i ${variables.join(' ')}`, `env -i ${variables.join(' ')} sh -c`]) {
    const plainly = (folder: string) => pleachJson(scratch, '--via', prefix, '-C', folder, 'log')
    expect((await plainly('~/../project')).value).toContainEqual(expect.objectContaining({ id: turn.id }))
    expect(await plainly('no')).toEqual(failure('NotFoundError', 'no folder no on env.'))
  }
  expect((await pleachJson(scratch, '--via', 'ssh box sh -c', '-C', box.directory, 'log')).exitCode).toBe(0)
  expect((await via('stop')).value).toEqual({ stopped: true })
  expect([addressOf(box), addressOf(scratch)]).toEqual([null, null])
})

test('a turn goes on through cuts, and its output is whole and comes once', async ({ scratch, box }) => {
  const line = 'echo ran >> runs; seq 1 3000; until [ -e ../go ]; do sleep 0.1; done; seq 3001 6000; touch ../ended'
  const running = pleach(scratch, '--ssh', 'box', '-C', box.directory, 'exec', '--', 'sh', '-c', line)
  let printed = ''
  running.stdout.on('data', (text: Buffer) => (printed += text.toString()))
  await expect.poll(() => printed, patiently).toContain('3000')
  box.cut()
  await expect.poll(() => box.logins, patiently).toBe(2)
  box.goDown()
  await box.write('../go', '')
  await expect.poll(() => box.exists('../ended'), patiently).toBe(true)
  box.comeBack()

  const { exitCode, stdout, stderr } = await running
  expect(exitCode).toBe(0)
  expect(stdout).toBe(Array.from({ length: 6000 }, (_, index) => `${index + 1}\n`).join(''))
  expect(stderr).toContain('Reconnecting')
  expect(await box.read('runs')).toBe('ran\n')
})

test('a jump host is used, and what ssh would ask about is explained', async ({ scratch, box }) => {
  const log = (destination: string) => pleachJson(scratch, `--ssh=${destination}`, '-C', box.directory, 'log')
  expect([await log('behind'), box.logins]).toEqual([{ exitCode: 0, value: [] }, 2])
  expect(await log('unknown')).toEqual(failure('UnauthorizedError', 'does not know the host key of unknown'))
  expect(await log('locked')).toEqual(failure('UnauthorizedError', 'locked asks for a password'))
  expect(await log('-oProxyCommand=true')).toEqual(failure('InvalidInputError', 'no ssh destination'))
  box.goDown()
  expect(await log('box')).toEqual(failure('UnreachableError', 'Cannot reach box'))
})

/** A copy of the bundles that has this version and another contract. Answers with its command line. */
async function anotherBuild(): Promise<string> {
  const own = dirname(entryPoint('cli'))
  const copy = `${own}-other`
  onTestFinished(() => rm(copy, { recursive: true }))
  await cp(own, copy, { recursive: true })
  for (const name of await readdir(copy)) {
    const text = await readFile(join(copy, name), 'utf8')
    if (text.includes(contractDigest)) await writeFile(join(copy, name), text.replaceAll(contractDigest, 'other'))
  }
  return join(copy, 'cli.js')
}

test('a missing or other Pleach is installed in the home there, when the user says so', async ({ scratch, box }) => {
  const there = (...args: string[]) => pleachJson(scratch, '-C', box.directory, ...args)
  const model = await startScriptedModel()
  onTestFinished(model.close)
  await box.setProfile(model.env)
  await rm(await box.putProgram('pleach', ''))
  expect(await there('--via', 'ssh box', 'log')).toEqual(failure('NotInstalledError', 'box has no Pleach'))
  await box.putProgram('pleach', `printf '\\n{"pleach":"0.0.1","directory":"/"}\\n'; cat`)
  expect(await there('--ssh', 'box', 'log')).toEqual(failure('NotInstalledError', 'has Pleach 0.0.1'))
  const other = await anotherBuild()
  await box.putProgram('pleach', `exec node ${quoteWord(other)} "$@"`)
  const runOther = (...args: string[]) =>
    execa(process.execPath, [other, ...args], { cwd: box.directory, env: box.env, extendEnv: false })
  await runOther('log')
  expect(await there('--ssh', 'box', 'log')).toEqual(failure('NotInstalledError', 'has another build of Pleach'))
  expect(addressOf(box)?.contractDigest).toBe('other')
  expect(await box.exists(join(box.userHome, '.local'))).toBe(false)

  // The copy lies in the home, which the sandbox hides.
  const { value: turn } = await there('--ssh', 'box', '--install', 'run', script(['shell', { command: 'touch made' }]))
  expect(turn).toMatchObject({ status: 'done', files: [{ path: 'made' }] })
  const { value } = await there('--via', 'ssh box', 'exec', '--', 'sh', '-c', 'command -v pleach')
  expect(value.text).toContain(join(box.userHome, '.local/lib/pleach', `${version}-${contractDigest}`, 'bin/pleach'))

  // A host that was started by hand makes way for nobody.
  await there('--ssh', 'box', 'stop')
  const served = runOther('serve')
  await expect.poll(() => addressOf(box)?.contractDigest, patiently).toBe('other')
  const stopped = await pleach(scratch, '--ssh', 'box', 'stop')
  expect(stopped).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('on box is of another build') })
  await served
})
