import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { TestProject } from '../support/project.ts'

export async function setCheck(project: TestProject, checkCommand: string, startCommand = '') {
  const { session, branch } = await project.locate()
  await project.api.projects.saveSettings({ projectId: session.projectId, settings: { checkCommand, startCommand } })
  return { projectId: session.projectId, sessionId: session.id, branchId: branch.id }
}

/** A shell command that counts its runs outside the workspace, and the count. */
export function counter(project: TestProject) {
  const file = join(project.beside, 'runs')
  const count = () =>
    readFile(file, 'utf8').then(
      (text) => text.length,
      () => 0,
    )
  return { tick: `printf . >>${file}`, count }
}

/** A library and its users, which a rename and a new user break only together. */
export async function greetings(project: TestProject) {
  await project.write('lib.sh', 'greet() { echo hi; }\n')
  await project.write('use-a.sh', 'greet\n')
  await project.write('check.sh', 'set -e; . ./lib.sh; for use in use-*.sh; do . "./$use"; done\n')
  await project.repo()
  return setCheck(project, 'sh check.sh')
}

export const rename = 'sed -i s/greet/hello/ lib.sh use-a.sh'
export const addUser = 'echo greet >use-b.sh'
