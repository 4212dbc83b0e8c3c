import { hash } from 'node:crypto'
import type { Call } from './tool.ts'

/** Notes what the model saw of a file, so that it cannot write over a change that it has not seen. */
export function noteSeen({ seenFiles, host }: Call, path: string, bytes: Buffer): void {
  seenFiles[path] = hash('sha256', bytes)
  host.sawFile(path, seenFiles[path])
}

export function changedSinceSeen({ seenFiles }: Call, path: string, bytes: Buffer): boolean {
  return path in seenFiles && seenFiles[path] !== hash('sha256', bytes)
}
