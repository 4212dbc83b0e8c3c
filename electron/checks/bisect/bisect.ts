import type { Bisection } from '../../../shared/checks.ts'
import type { CheckOptions } from '../../../shared/contract/checks.ts'
import type { CommitRecord } from '../../db/commits.ts'
import type { Db } from '../../db/database.ts'
import { View } from '../../graph/marks.ts'
import { toFileDiffs } from '../../merge/plan.ts'
import { quote } from '../../operations/proposal.ts'
import type { Events } from '../../system/events.ts'
import type { Ask, Checks } from '../checks.ts'
import { chooseCommand } from '../command.ts'
import { branchSubject, type SubjectNeeds } from '../subject.ts'
import { pointsTo, type Point } from './points.ts'
import { Prober } from './prober.ts'
import { trace, type Break } from './trace.ts'

type BisectNeeds = SubjectNeeds & { readonly checks: Checks; readonly events: Events }

/** Finds the commit or the hand edit since which a branch's files fail a check. It writes in none of the user's folders. */
export async function bisect(
  needs: BisectNeeds,
  { branchId, ...options }: CheckOptions & { branchId: string },
  signal?: AbortSignal,
): Promise<Bisection> {
  const { db } = needs
  const command = await chooseCommand(db, db.sessions.projectIdOf(db.branches.get(branchId)), options)
  return bisectWith(needs, branchId, { ...options, command, signal })
}

export async function bisectWith(needs: BisectNeeds, branchId: string, ask: Ask): Promise<Bisection> {
  const { db, files, checks, events } = needs
  const projectId = db.sessions.projectIdOf(db.branches.get(branchId))
  const present = await branchSubject(needs, branchId)
  const { branch, version } = present
  const store = await files.store(branch)
  const line = pointsTo(db, branch.sessionId, version)
  const head = db.commits.find(branch.headId)
  const tip = line.pop() as Point
  // What was there before a running turn's first write is not that turn's.
  const start = head?.status === 'running' && db.manifests.of(head.id)[0]?.before
  line.push(
    ...(start
      ? [
          { ...tip, snapshot: start },
          { ...tip, by: head, after: head },
        ]
      : [tip]),
  )

  const onProbe = (point: Point): void => {
    const text = `Checking ${point === line.at(-1) ? 'the present files' : describePoint(db, point)}`
    events.emit('bisect.progress', projectId, { branchId, text })
  }
  const prober = new Prober({ db, checks, store, present, ask, onProbe })
  const { passed, output } = await prober.resultAt(line.at(-1) as Point)
  const tracing = { db, store, prober, workspaceId: branch.workspaceId, views: [new View(db, branch.headId)] }
  const found = passed ? null : await trace(tracing, line)
  if (!found) {
    const text = passed
      ? 'The check passes on the present files, so there is no break to find.'
      : "The check fails at every point that was tried, back to the session's start or its oldest backup, so no turn of it is to blame."
    const status = passed ? 'passes' : 'never-passed'
    return { id: null, status, text, afterId: null, beforeId: null, files: [], output, runs: prober.runs }
  }

  const { passing, failing, by, next } = found
  const result = await prober.resultAt(failing)
  const changes = await store.diff(await prober.snapshotAt(passing), await prober.snapshotAt(failing))
  const doubt = result.conclusive ? '' : ' From there on the check cannot start or does not end.'
  return {
    id: by?.id ?? null,
    status: by ? 'found' : 'hand-edit',
    text: (by ? blameCommit(db, by, found, branchId) : blameHandEdit(db, found)) + doubt,
    afterId: by ? null : (passing.after?.id ?? null),
    beforeId: by ? null : (next?.id ?? null),
    files: toFileDiffs(changes).map(({ path }) => path),
    output: result.output,
    runs: prober.runs,
  }
}

function name(db: Db, commit: CommitRecord): string {
  return `${commit.kind === 'root' ? 'the start of the session' : quote(db, commit)} (${commit.id.slice(0, 8)})`
}

function describePoint(db: Db, { by, after }: Point): string {
  if (!after) return 'the oldest files'
  return by || after.kind === 'root' ? name(db, by ?? after) : `the files after ${name(db, after)}`
}

function blameCommit(db: Db, commit: CommitRecord, { eachPasses }: Break, branchId: string): string {
  const owner = db.branches.get(commit.branchId)
  const session = db.sessions.get(commit.sessionId)
  const isOwn = db.branches.get(branchId).sessionId === session.id
  const place = !isOwn ? `, in the session "${session.title}"` : owner.id === branchId ? '' : `, on ${owner.label}`
  const together = eachPasses ? ' Each side passes alone, and they fail together.' : ''
  return `The check broke with ${name(db, commit)}${place}.${together}`
}

function blameHandEdit(db: Db, { passing: { after }, next }: Break): string {
  if (next && next.id === after?.id) return `A hand edit during ${name(db, next)} broke the check.`
  const from = after ? name(db, after) : 'the oldest backup'
  return `A hand edit ${next ? `between ${from} and ${name(db, next)}` : `since ${from}`} broke the check.`
}
