import type { Page } from 'playwright'
import { startedHostOf } from '../support/screens.ts'
import { expect, type TestDesktop } from '../support/window.ts'
import { showView } from './graph-gestures.ts'

export const poem = (first: string, last: string): string => `${first}\n2\n3\n4\n5\n6\n7\n8\n9\n${last}\n`
export const writes = (path: string, text: string): string => `printf '${text.replaceAll('\n', '\\n')}' > ${path}`

/** Opens the graph of a session with one finished sub-agent per entry, each of which ran a shell line. */
export async function openWithSubAgents(
  desktop: TestDesktop,
  lines: Record<string, string>,
  handEdit?: () => Promise<void>,
): Promise<Page> {
  await desktop.write('poem.txt', poem('1', '10'))
  await desktop.repo()
  const api = await startedHostOf(desktop)
  const { branch } = await api.sessions.locate({ directory: desktop.directory })
  for (const [label, line] of Object.entries(lines)) {
    const started = await api.turns.spawn({ branchId: branch.id, label, prompt: `!${line}`, caller: { waits: true } })
    expect(await api.turns.wait({ id: started.id })).toMatchObject({ status: 'done' })
  }
  await handEdit?.()
  const page = await desktop.open(desktop.directory)
  await showView(page, 'Graph')
  return page
}
