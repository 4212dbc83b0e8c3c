import { expect } from 'vitest'
import { isRunning } from '../support/processes.ts'
import { test, type TestProject } from '../support/project.ts'

interface Screen {
  readonly text: string
  readonly ended: Promise<void>
  type(line: string): Promise<unknown>
}

async function attach(project: TestProject, workspaceId: string, signal?: AbortSignal): Promise<Screen> {
  const output = await project.api.terminals.attach({ workspaceId, columns: 200, rows: 24 }, { signal })
  let shown = ''
  const read = async (): Promise<void> => {
    for await (const text of output) shown += text
  }
  return {
    get text() {
      return shown
    },
    ended: read(),
    type: (line) => project.api.terminals.write({ workspaceId, text: `${line}\r` }),
  }
}

test('a terminal is a real one, in its workspace, with its port and its size', async ({ project }) => {
  const { workspace } = await project.api.projects.open({ directory: project.directory })
  const screen = await attach(project, workspace.id)
  await project.api.terminals.resize({ workspaceId: workspace.id, columns: 150, rows: 33 })
  await screen.type('test -t 0 && echo "$(pwd) $PLEACH_PORT $(stty size)"')
  await expect.poll(() => screen.text).toContain(`${project.directory} ${workspace.port} 33 150`)

  await screen.type('exit')
  await screen.ended
  await expect(screen.type('echo')).rejects.toThrow('has ended')
})

test('a terminal outlives its window, and replays its output but not its queries', async ({ project }) => {
  const { workspaceId } = await project.locate()
  const window = new AbortController()
  const first = await attach(project, workspaceId, window.signal)
  await first.type(String.raw`kept=yes; printf 'one\033[6ntwo\n'`)
  await expect.poll(() => first.text).toContain('one\x1b[6ntwo')
  window.abort()
  await first.ended

  const second = await attach(project, workspaceId)
  await second.type('echo "kept: $kept"')
  await expect.poll(() => second.text).toMatch(/onetwo[^]*kept: yes/)
})

test('a window that falls far behind gets the screen as it is now', async ({ project }) => {
  const { workspaceId } = await project.locate()
  const stalled = await project.api.terminals.attach({ workspaceId, columns: 200, rows: 24 })
  await stalled.next()
  const screen = await attach(project, workspaceId)
  await screen.type("seq -f '%0100.0f' 20000; exit")
  await screen.ended
  const last = '20000'.padStart(100, '0')
  expect(screen.text).toContain(last)
  const caughtUp = (await Array.fromAsync(stalled)).join('')
  expect(caughtUp).toContain(last)
  expect(caughtUp.length).toBeLessThan(1_100_000)
})

test.for(['close', 'removal', 'quit'])("a terminal's jobs end on %s", async (cause, { project }) => {
  await project.repo()
  const { workspace } = await project.api.projects.open({ directory: project.directory })
  const { id, directory } = await project.api.worktrees.create({ projectId: workspace.projectId, wait: true })
  const screen = await attach(project, id)
  await screen.type('nohup sleep 600 >/dev/null 2>&1 & echo "pids $$ $!."')
  await expect.poll(() => screen.text).toMatch(/pids \d+ \d+\./)
  const pids = /pids (\d+) (\d+)/.exec(screen.text)!.slice(1).map(Number)
  expect(pids.filter(isRunning)).toEqual(pids)

  if (cause === 'close') await project.api.terminals.close({ workspaceId: id })
  else if (cause === 'removal') await project.api.worktrees.remove({ directory, askedFrom: workspace.id })
  else await project.stop()
  await screen.ended
  await expect.poll(() => pids.filter(isRunning)).toEqual([])
})
