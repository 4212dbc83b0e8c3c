import { join } from 'node:path'
import { execa } from 'execa'
import { checkout, expect, testInOwnWindow as test } from '../support/window.ts'
import { goOnInWindow, mainJobFromTerminal, openWindowFromTerminal } from './main-job.ts'

/** Where electron-builder leaves the executable, and where the Help menu puts the command. */
function layout(): { executable: string; command: string } {
  const arch = process.arch === 'x64' ? '' : `-${process.arch}`
  if (process.platform === 'win32') {
    return { executable: `win${arch}-unpacked/Pleach.exe`, command: 'AppData/Local/Microsoft/WindowsApps/pleach.cmd' }
  }
  const executable =
    process.platform === 'darwin'
      ? `mac${arch}/Pleach.app/Contents/MacOS/Pleach`
      : `linux${arch}-unpacked/pleach-desktop`
  return { executable, command: '.local/bin/pleach' }
}

test('a .deb is not made without a maintainer, and the refusal names what to set', async () => {
  const script = `(await import('./build/deb-identity.ts')).debIdentity()`
  const options = { cwd: checkout, env: { DEBFULLNAME: 'Test' }, extendEnv: false, reject: false }
  const { exitCode, stderr } = await execa(process.execPath, ['--eval', script], options)
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/Set DEBEMAIL .*PLEACH_HOMEPAGE/)])
})

test('the packaged app puts its command on PATH, and runs the main job from there and in its window', async ({
  desktop,
}) => {
  const output = join(desktop.root, "the user's apps")
  await execa(process.execPath, ['build/package.ts', '--dir', output], { cwd: checkout })
  const command = join(desktop.env.HOME!, layout().command)
  desktop.appCommand = [join(output, layout().executable)]

  await desktop.open()
  await desktop.answerMessageBoxes('OK')
  await desktop.clickMenu('install-command')
  await expect.poll(() => desktop.messageBoxes()).toEqual([`Installed ${command}`])
  await desktop.quit()
  desktop.cliCommand = [command]

  await mainJobFromTerminal(desktop)
  await openWindowFromTerminal(desktop)
  await goOnInWindow(desktop)
})
