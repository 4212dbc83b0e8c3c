import { execFileSync } from 'node:child_process'
import { constants, openSync, rmSync } from 'node:fs'
import { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import { newId } from '../system/ids.ts'

/** Starting `mkfifo` takes as long as a short command, so one start serves this many. */
const madeAtOnce = 16
const unused: { readonly reader: number; readonly writer: number }[] = []

/** Node's pipes are sockets, on which Linux fails `> /dev/stderr`. One real pipe also keeps both outputs in order. */
export function openPipe(): { reader: Readable; writer: number } {
  if (unused.length === 0) makePipes()
  const { reader, writer } = unused.pop()!
  return { reader: new Socket({ fd: reader, readable: true, writable: false }), writer }
}

function makePipes(): void {
  const paths = Array.from({ length: madeAtOnce }, () => join(tmpdir(), `pleach-${newId()}`))
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` }
  execFileSync('mkfifo', ['-m', '600', ...paths], { stdio: 'ignore', env })
  for (const path of paths) {
    const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
    unused.push({ reader, writer: openSync(path, constants.O_WRONLY) })
    rmSync(path)
  }
}
