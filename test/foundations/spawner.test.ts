import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { spawnAside } from '../../electron/git/spawner/client.ts'
import { Scratch } from '../support/scratch.ts'

// Windows cannot pass on a pipe.
test.skipIf(process.platform === 'win32')(
  "the sockets of many servers reach a child, and leave nothing on the host's spawner",
  async () => {
    const scratch = new Scratch()
    const warnings: string[] = []
    const hear = ({ message }: Error): void => void warnings.push(message)
    process.on('warning', hear)
    const args = ['-e', "process.on('message', (name, socket) => socket.end(name))"]
    const child = spawnAside({
      program: process.execPath,
      args,
      cwd: scratch.root,
      env: scratch.env,
      streams: 'channel',
    })
    onTestFinished(async () => {
      process.off('warning', hear)
      child.kill('SIGKILL')
      await scratch.remove()
    })

    // Node warns of a leak at the eleventh listener.
    for (const name of 'abcdefghijkl') {
      const server = createServer({ pauseOnConnect: true }, (socket) => child.send(name, () => {}, socket))
      await once(server.listen(join(scratch.root, name)), 'listening')
      expect(await text(connect(join(scratch.root, name)))).toBe(name)
      server.close()
    }
    expect(warnings.filter((message) => message.includes('leak'))).toEqual([])
  },
)
