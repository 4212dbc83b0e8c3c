import { readyElectron } from './runtime.ts'

/** What the tests start, beside git and the shell. */
const programs =
  'Xvfb bwrap curl diff lsof mkfifo mount openssl perl pgrep ps python3 setsid ssh ssh-keygen sshd tar unshare'

console.log(`Real-window tests use ${readyElectron(programs.split(' '))}`)
