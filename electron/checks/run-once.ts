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

/** Runs the start command and then the check, in a worktree that holds the files. */
export async function runOnce(lent: Lent, startCommand: string, { line, subfolder }: CheckCommand): Promise<Verdict> {
  const { directory } = lent
  if (startCommand.trim()) {
    const { passed, output } = await lent.run(startCommand)
    const cause = `The start command \`${startCommand}\` failed, so the check did not run.`
    if (!passed) return { passed, conclusive: false, output: `${withoutFolder(output, directory)}\n${cause}` }
  }
  if (!existsSync(join(directory, subfolder)))
    return { passed: false, conclusive: false, output: `These files have no folder ${subfolder} to run the check in.` }
  const { passed, exited, output } = await lent.run(line, subfolder)
  return {
    passed,
    conclusive: passed || (exited && !missingProgram.test(output)),
    output: withoutFolder(output, directory),
  }
}

/** Paths become relative, so that they lead to the reader's own files. */
function withoutFolder(output: string, directory: string): string {
  return output
    .replaceAll(`${pathToFileURL(directory).href}/`, '')
    .replaceAll(directory + sep, '')
    .replaceAll(directory, '.')
}
