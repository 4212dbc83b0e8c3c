import { existsSync } from 'node:fs'
import { join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { CheckState } from '../../shared/checks.ts'
import type { CheckCommand } from './command.ts'
import type { Lent } from './worktrees.ts'

type Verdict = Pick<CheckState, 'output' | 'conclusive'> & { readonly passed: boolean }

/** The shell's word that a program is not installed, which says nothing of the files. */
const missingProgram =
  /^(\/\S+\/)?(ba)?sh: (line )?1: [^\s/]+: (command )?not found$[^]*status 127\.$|^'.+' is not recognized as an internal or external command/m

/** Runs the check in a worktree that holds the files, after what has to come first there. */
export async function runOnce(lent: Lent, { line, subfolder }: CheckCommand): Promise<Verdict> {
  const { directory, install, start } = lent
  const lacks = [...lent.warnings]
  const noResult = (...texts: string[]): Verdict => {
    return { passed: false, conclusive: false, output: withoutFolder([...lacks, ...texts].join('\n'), directory) }
  }
  // Without CI, pnpm gives up where it would have asked. The check may well pass without the install.
  const installed = install ? await lent.run(install, { env: { CI: 'true' } }) : null
  if (installed && !installed.passed) lacks.push(installed.output, `The install \`${install}\` failed.`)
  const started = start ? await lent.run(start) : null
  if (started && !started.passed)
    return noResult(started.output, `The start command \`${start}\` failed, so the check did not run.`)
  if (!existsSync(join(directory, subfolder)))
    return noResult(`These files have no folder ${subfolder} to run the check in.`)
  const { passed, exited, output } = await lent.run(line, { subfolder })
  if (!passed && (lacks.length > 0 || !exited || missingProgram.test(output))) return noResult(output)
  return { passed, conclusive: true, output: withoutFolder(output, directory) }
}

/** Paths become relative, so that they lead to the reader's own files. */
function withoutFolder(output: string, directory: string): string {
  return output
    .replaceAll(`${pathToFileURL(directory).href}/`, '')
    .replaceAll(directory + sep, '')
    .replaceAll(directory, '.')
}
