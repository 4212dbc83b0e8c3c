import { execa, type ResultPromise } from 'execa'
import { entryPoint } from '../../electron/system/entry-points.ts'
import type { Scratch } from './scratch.ts'

const options = { extendEnv: false, reject: false, stdin: 'ignore', stripFinalNewline: false } as const

/** Runs the command line in the project's folder. A failure is an exit code, not a rejection. */
export function pleach(project: Scratch, ...args: string[]): ResultPromise<typeof options> {
  return execa(process.execPath, [entryPoint('cli'), ...args], { ...options, cwd: project.directory, env: project.env })
}

/** Parsing all of the output is the check that it holds exactly one JSON value. */
// oxlint-disable-next-line no-explicit-any -- a script's view of the answer
export async function pleachJson(project: Scratch, ...args: string[]): Promise<{ exitCode?: number; value: any }> {
  const { exitCode, stdout } = await pleach(project, '--json', ...args)
  return { exitCode, value: JSON.parse(stdout) }
}
