import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmod, mkdir, symlink } from 'node:fs/promises'
import { createServer, type AddressInfo, type Socket } from 'node:net'
import { userInfo } from 'node:os'
import { delimiter, join } from 'node:path'
import type { Readable, Writable } from 'node:stream'
import { execa } from 'execa'
import { readAddress } from '../../electron/client/address.ts'
import { entryPoint } from '../../electron/system/entry-points.ts'
import { findProgram } from '../../electron/system/find-program.ts'
import { openHome } from '../../electron/system/home.ts'
import { quoteWord } from '../../electron/system/shell-words.ts'
import type { Api } from '../../shared/contract/index.ts'
import { pleach } from './cli.ts'
import { connect } from './connect.ts'
import { Scratch } from './scratch.ts'

/** Each way, so that a round trip takes 100 ms. */
const delayMs = 50

/** Another machine: a real `sshd` on loopback, behind a slow line that a test can cut, with a home of its own. */
export class Box extends Scratch {
  readonly userHome = join(this.root, 'home')
  readonly #folder = join(this.root, 'ssh')
  readonly #server = createServer((socket) => this.#accept(socket))
  readonly #sockets = new Set<Socket>()
  readonly #mute = new WeakSet<Socket>()
  #isDown = false
  /** How many connections it has taken. */
  logins = 0

  /** Its host, reached from beside it. */
  get api(): Api {
    return connect(readAddress(openHome(this.env))!)
  }

  /** Starts it, and gives `laptop` an `ssh` that knows it as `box` and reads none of the developer's own files. */
  async start(laptop: Scratch): Promise<this> {
    const file = (name: string): string => join(this.#folder, name)
    await mkdir(file('bin'), { recursive: true })
    // Run as root, sshd refuses to start without it.
    if (process.getuid?.() === 0) await mkdir('/run/sshd', { recursive: true })
    for (const key of ['host', 'user', 'stranger'])
      await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file(key)])
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')

    await symlink(process.execPath, file('bin/node'))
    this.env.PATH = [file('bin'), '/usr/bin', '/bin'].join(delimiter)
    await this.putProgram('pleach', `exec node ${quoteWord(entryPoint('cli'))} "$@"`)
    const variables = Object.entries(this.env).map(([name, value]) => `"${name}=${value}"`)
    await this.write(
      file('sshd_config'),
      `HostKey ${file('host')}
      AuthorizedKeysFile ${file('user.pub')}
      StrictModes no
      UsePAM no
      PermitUserRC no
      AcceptEnv *
      SetEnv ${variables.join(' ')}
      ForceCommand cd && printf 'Welcome, with no line end' && exec sh -c "$SSH_ORIGINAL_COMMAND"\n`,
    )
    await this.write(file('known_hosts'), `box ${await this.read(file('host.pub'))}`)
    await this.write(
      file('config'),
      `Host unknown
        HostKeyAlias unknown
      Host behind
        ProxyJump box
      Host locked
        IdentityFile ${file('stranger')}
      Host * !locked
        IdentityFile ${file('user')}
      Host *
        HostName 127.0.0.1
        Port ${(this.#server.address() as AddressInfo).port}
        User ${userInfo().username}
        HostKeyAlias box
        IdentitiesOnly yes
        IdentityAgent none
        UserKnownHostsFile ${file('known_hosts')}
        GlobalKnownHostsFile /dev/null\n`,
    )
    const wrapper = join(laptop.root, 'ssh-bin', 'ssh')
    const ssh = await findProgram('ssh', laptop.env)
    await laptop.write(wrapper, `#!/bin/sh\nexec ${ssh} -F ${quoteWord(file('config'))} "$@"\n`)
    await chmod(wrapper, 0o755)
    laptop.env.PATH = join(wrapper, '..') + delimiter + laptop.env.PATH
    // The window puts the login shell's PATH first where the two overlap.
    await laptop.write(join(laptop.root, 'home/.profile'), `PATH="${laptop.env.PATH}"\n`)
    return this
  }

  /** Puts a shell script on its PATH, and answers with its path. */
  async putProgram(name: string, script: string): Promise<string> {
    const path = join(this.#folder, 'bin', name)
    await this.write(path, `#!/bin/sh\n${script}\n`)
    await chmod(path, 0o755)
    return path
  }

  /** Variables that only a login shell there has. */
  setProfile(variables: Record<string, string>): Promise<void> {
    const lines = Object.entries(variables).map(([name, value]) => `export ${name}=${quoteWord(value)}\n`)
    return this.write(join(this.userHome, '.profile'), lines.join(''))
  }

  /** On the open connections, calls still arrive and nothing comes back. */
  loseAnswers(): void {
    for (const socket of this.#sockets) this.#mute.add(socket)
  }

  cut(): void {
    for (const socket of this.#sockets) socket.destroy()
  }

  /** Cuts, and takes no connection until `comeBack`. */
  goDown(): void {
    this.#isDown = true
    this.cut()
  }

  comeBack(): void {
    this.#isDown = false
  }

  override async remove(): Promise<void> {
    this.goDown()
    this.#server.close()
    if (readAddress(openHome(this.env))) await pleach(this, 'stop')
    await super.remove()
  }

  #accept(socket: Socket): void {
    if (this.#isDown) return void socket.destroy()
    this.logins++
    const sshd = spawn('/usr/sbin/sshd', ['-i', '-e', '-f', join(this.#folder, 'sshd_config')], {
      env: {},
      stdio: ['pipe', 'pipe', 'ignore'],
    })
    this.#sockets.add(socket.setNoDelay().on('close', () => this.#sockets.delete(socket)))
    delay(socket, sshd.stdin, () => true)
    delay(sshd.stdout, socket, () => !this.#mute.has(socket))
  }
}

function delay(from: Readable, to: Writable, passes: () => boolean): void {
  from.on('data', (bytes: Buffer) => setTimeout(() => passes() && to.write(bytes), delayMs))
  from.on('close', () => setTimeout(() => to.end(), delayMs))
  for (const stream of [from, to]) stream.on('error', () => stream.destroy())
}
