import { bisect } from '../../checks/bisect/bisect.ts'
import { chooseCommand } from '../../checks/command.ts'
import { sessionChecks } from '../../checks/marks.ts'
import { mergeSubject } from '../../checks/subject.ts'
import { handle } from '../implementer.ts'

export const checks = handle('checks', {
  list: (context, { sessionId }) => sessionChecks(context, sessionId),
  get: ({ checks }, { id }) => checks.stateOf(id),
  async ofMerge(context, input, signal) {
    const { db, checks } = context
    const merged = await mergeSubject(context, input, signal)
    return { id: await checks.idOf(merged, await chooseCommand(db, db.sessions.projectIdOf(merged.branch))) }
  },
  stop: ({ checks }, { id }) => checks.stop(id),
  bisect,
})
