import assert from 'node:assert/strict'
import { openDb } from '../../electron/db/database.ts'
import { openHome } from '../../electron/system/home.ts'
import { newId } from '../../electron/system/ids.ts'
import { newHome, startPleach, type PleachEnv } from './pleach.ts'
import type { Setting } from './contender.ts'
import { generateRepository, sourcePath } from './repository.ts'

export interface History {
  readonly sessionId: string
  readonly branchId: string
  readonly directory: string
  /** The text of the last prompt. */
  readonly lastPrompt: string
}

function repeatLastTurn(env: PleachEnv, branchId: string, turns: number): string {
  const db = openDb(openHome(env).database)
  assert(db, 'The host still holds its home.')
  let head = db.commits.get(db.branches.get(branchId).headId!)
  const parts = db.messages.partsOf(head.id)
  db.transaction(() => {
    for (let turn = 2; turn <= turns; turn++) {
      const prompt = `Request ${turn} of ${turns}.`
      head = { ...head, id: newId(), parentIds: [head.id], previousHeadId: head.id, prompt, title: prompt }
      db.commits.put(head)
      for (const [position, part] of parts.entries()) db.messages.savePart(head.id, position, part)
    }
    db.branches.update(branchId, { headId: head.id })
  })
  db.close()
  return head.prompt
}

/**
 * A home with one session of each length. Running thousands of turns would take most of an hour, so a session's
 * first turn is real, and the others are copies of its rows.
 */
export async function homeWithHistories(
  setting: Setting,
  lengths: number[],
  settings?: object,
): Promise<{ env: PleachEnv; histories: History[] }> {
  const env = await newHome(setting, settings)
  const histories: History[] = []
  for (const turns of lengths) {
    const directory = await generateRepository(setting.scratch, 100)
    const pleach = await startPleach(env)
    await (await pleach.open(directory)).turn([`echo // one >> ${sourcePath(0)}`, `cat ${sourcePath(1)}`])
    const { session, branch } = await pleach.api.sessions.locate({ directory })
    await pleach.stop()
    histories.push({
      sessionId: session.id,
      branchId: branch.id,
      directory,
      lastPrompt: repeatLastTurn(env, branch.id, turns),
    })
  }
  return { env, histories }
}
