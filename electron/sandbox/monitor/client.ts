import { spawn } from 'node:child_process'
import { join } from 'node:path'
import type { BirpcReturn } from 'birpc'
import { connect } from '../../processes/channel.ts'
import { invocationOf, tailOf } from '../../processes/launch.ts'
import { entryPoint } from '../../system/entry-points.ts'
import { newId } from '../../system/ids.ts'
import type { MonitorCalls, MonitorEvents } from './main.ts'

/** The host's side of the monitor's process. */
export class Monitor {
  readonly calls: BirpcReturn<MonitorCalls, MonitorEvents>
  /** Resolves when its process has gone, after which no filtered process can write. */
  readonly gone: Promise<void>
  readonly #folder: string
  readonly #leave: () => void
  #observer: Promise<string> | undefined

  /** It removes `folder` when the host has gone. Nobody owns it, since it must outlive every daemon that it serves. */
  constructor(folder: string, lastCalls: string, events: MonitorEvents) {
    const command = [process.execPath, '--max-semi-space-size=2', entryPoint('monitor'), folder, lastCalls]
    const { program, args, ...place } = invocationOf({
      command,
      cwd: '/',
      env: { NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE },
    })
    const child = spawn(program, args, { ...place, detached: true, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] })
    const lastErrors = tailOf(child.stderr)
    this.#folder = folder
    this.calls = connect<MonitorCalls, MonitorEvents>(child, events)
    this.gone = new Promise((resolve) => {
      child.once('error', () => resolve()).once('exit', () => resolve())
    })
    void this.gone.then(() => this.calls.$close(new Error(`The monitor's process has ended. ${lastErrors()}`.trim())))
    this.#leave = () => {
      if (child.connected) child.disconnect()
      child.stderr?.destroy()
      child.unref()
    }
  }

  /** The socket of the launcher whose commands are observed and not confined. */
  observer(): Promise<string> {
    const socket = join(this.#folder, newId().slice(-12))
    return (this.#observer ??= this.calls.listenAt(socket).then(() => socket))
  }

  leave(): void {
    this.#leave()
  }
}
