import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'
import { startScriptedModel } from '../support/model.ts'
import { test as base, type TestProject } from '../support/project.ts'

export const test = base.extend<{ model: Awaited<ReturnType<typeof startScriptedModel>> }>({
  model: async ({ project }, use) => {
    const model = await startScriptedModel()
    Object.assign(project.env, model.env)
    await use(model)
    await model.close()
  },
})

export const script = (...steps: unknown[]) => `script: ${JSON.stringify(steps)}`

export async function spawn(project: TestProject, label: string, line: string, options = {}) {
  const { branch } = await project.locate()
  const prompt = line.startsWith('script:') ? line : `!${line}`
  const started = await project.api.turns.spawn({
    branchId: branch.id,
    label,
    prompt,
    approve: 'all',
    env: project.env,
    ...options,
  })
  const result = await project.api.turns.wait({ id: started.id })
  if (!result.directory) throw new Error(result.error!)
  return { ...result, branchId: started.branch.id }
}

export async function merge(project: TestProject, branches: string[], options = {}) {
  return project.api.operations.merge({
    into: (await project.locate()).branch.id,
    branches,
    env: project.env,
    ...options,
  })
}

export async function undo(project: TestProject, options = {}) {
  return project.api.operations.undo({ workspaceId: (await project.locate()).workspaceId, ...options })
}

export async function redo(project: TestProject, options = {}) {
  return project.api.operations.redo({ workspaceId: (await project.locate()).workspaceId, ...options })
}

export async function branchesOf(project: TestProject) {
  return (await project.api.sessions.get({ sessionId: (await project.locate()).session.id })).branches
}

/** Everything that the model would be given at the head of the project's own branch. */
export async function modelInput(project: TestProject) {
  const { messages } = await project.api.commits.context({ id: (await project.locate()).branch.headId! })
  return JSON.stringify(messages.map(({ message }) => message))
}

/** Every path outside .git, with its mode and its bytes or target. */
export function fingerprint(directory: string) {
  const paths = readdirSync(directory, { recursive: true, encoding: 'utf8' }).filter(
    (path) => !/^\.git(\/|$)/.test(path),
  )
  return paths.toSorted().map((path) => {
    const full = join(directory, path)
    const stat = lstatSync(full)
    return [
      path,
      stat.mode,
      stat.isFile() ? readFileSync(full, 'hex') : stat.isSymbolicLink() ? readlinkSync(full) : '',
    ]
  })
}

/** Acts once, when an operation has begun to write so many files that it shows its progress. */
export function whenWriting(project: TestProject, act: () => void) {
  const unsubscribe = project.context.events.subscribe((event) => {
    if (event.type !== 'workspace.progress' || event.properties.progress?.action !== 'write') return
    unsubscribe()
    act()
  })
}
