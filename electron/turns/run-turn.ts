import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { uniqBy } from 'es-toolkit'
import { messageOf, PleachError } from '../../shared/errors.ts'
import type { Image } from '../../shared/messages.ts'
import type { Place } from '../agents/consent/only-reads.ts'
import { setupPlace } from '../agents/setup/place.ts'
import type { TurnEnd, TurnHost } from '../agents/turn.ts'
import { newCommit, type CommitOf } from '../db/commits.ts'
import type { Db } from '../db/database.ts'
import type { WorkspaceRecord } from '../db/workspaces.ts'
import type { HeldBranch } from '../graph/branch-locks.ts'
import { conversationFrom } from '../graph/lines.ts'
import { keepDefaults } from '../graph/sessions.ts'
import { operationFor } from '../operations/log.ts'
import { unseen } from '../sandbox/watch.ts'
import { ownTurn } from '../system/own-turn.ts'
import { isWithin } from '../system/paths.ts'
import { setupFailure } from '../workspaces/setup/setup.ts'
import { agentCalls } from './agent-calls.ts'
import { TurnBackup } from './backup.ts'
import { betweenSteps } from './between-steps.ts'
import { addUsageTo, closeTurn, type TurnFiles } from './close-turn.ts'
import { GitRecord } from './git-record.ts'
import { dollarsLeft, jobFor } from './job.ts'
import { openMcp } from './mcp.ts'
import type { Message } from './message.ts'
import { checkCalls } from './model-checks.ts'
import type { TurnNeeds } from './needs.ts'
import { newsOf, noNews } from './news.ts'
import { ReplyStream } from './reply-stream.ts'
import { titleOf } from './runner.ts'
import { loadSetup, type LoadedSetup } from './setup.ts'
import { askAboutPrice } from './spending.ts'
import { surroundingsOf } from './surroundings.ts'
import type { Team } from './team/team.ts'
import { Waits } from './waits.ts'
import { Watches } from './watches.ts'

type RunNeeds = Omit<TurnNeeds, 'outlook' | 'environment' | 'leaving'>
type Turn = CommitOf<'turn'>

/** One turn to run. With a `narration` it carries an earlier one on, and the model is told that in place of a prompt. */
export interface TurnOrder {
  readonly id: string
  readonly message: Message
  readonly narration: string
  readonly images: readonly Image[]
  /** Set where the prompt came during the turn before, with what the model hears ahead of it. */
  readonly steering?: { readonly news: readonly string[] }
  /** Stops the turn. */
  readonly signal: AbortSignal
  readonly team: Team
  /** The failure to report when the agent ends this way, or null where the host will carry on. */
  refuse(end: TurnEnd): string | null
}

/** Whatever goes wrong, the prompt is kept in a closed commit. */
export async function runTurn(
  needs: RunNeeds,
  held: HeldBranch,
  order: TurnOrder,
): Promise<{ commit: Turn; end: TurnEnd }> {
  const { db, agents, locks, operations, settings } = needs
  const { message, signal: stopped } = order
  const { input, runner } = message
  // The message is on the disk since it was queued.
  const opened = db.unsynced(() => openTurn(db, order))
  const reply = new ReplyStream(needs, opened)
  let backup: TurnBackup | undefined
  let git: GitRecord | undefined
  let watches: Watches | undefined
  let end: TurnEnd
  // Approvals and locks that a dead agent was waiting for must not outlive it.
  const over = new AbortController()
  try {
    await ownTurn()
    stopped.throwIfAborted()
    const workspace = await operations.ensureWorkspace(held, { env: runner.env, signal: stopped })
    await ownTurn()
    const { directory: root } = workspace.record
    const cwd = await workingFolder(db, root, opened, input.subfolder)
    const commit = db.unsynced(() => settleIn(db, opened, workspace.record, message))
    backup = new TurnBackup(db, commit, workspace, await workspace.tracker(), () => locks.stop(held.branchId))
    git = new GitRecord(needs, workspace, commit.id)
    const place = setupPlace(db, workspace.record, { env: runner.env, cwd, branchId: held.branchId })
    const setup = await loadSetup(db, commit, message, place)
    await ownTurn()
    let job = jobFor(db, settings(), commit, message, setup)
    const surroundings = job.type === 'model' ? await surroundingsOf(db, workspace.record) : undefined
    // Another agent outlives its turn, so it names whichever runs on its branch.
    const caller = job.type === 'acp' ? held.branchId : message.id
    await ownTurn()
    const variables = workspace.variables(runner.env)
    const env = { ...variables, ...git.env, PLEACH_TURN: caller }
    const signal = AbortSignal.any([stopped, over.signal])
    watches = new Watches(needs, { commit, message, workspace, env, signal })
    const own = { record: workspace.record, env: variables, rules: setup.rules }
    const mcp = await openMcp(needs, { ...own, commit, message, watches, signal })
    if (mcp.hasExpanded) job = jobFor(db, settings(), commit, message, setup)
    const host = hostFor(needs, order, { commit, reply, backup, git, watches, setup, signal }, { root, cwd, env })
    stopped.throwIfAborted()
    if (job.type === 'model')
      Object.assign(host, mcp.calls, needs.languageServers.callsFor(workspace.record, variables))
    end = await agents.runTurn(
      { job, conversationId: held.branchId, root, cwd, env, surroundings, setup: setup.given, mcp: mcp.offer },
      host,
      stopped,
    )
  } catch (error) {
    end = stopped.aborted ? { type: 'interrupted' } : { type: 'failed', message: messageOf(error) }
  }
  over.abort()
  reply.close()
  if (opened.allowedAll && message.approve !== 'all')
    db.commits.update(opened.id, { allowedAll: false }, { quiet: true })

  const refusal = order.refuse(end)
  if (refusal) end = { type: 'failed', message: refusal }
  let files: TurnFiles | null = null
  try {
    const seen = (await watches?.close()) ?? unseen
    await git?.end(seen.git)
    files = (await backup?.finish(() => seen.written)) ?? null
  } catch (error) {
    const cause = "The files could not be backed up, so a revert may miss some of this turn's changes."
    end = { type: 'failed', message: `${cause} ${messageOf(error)}` }
  }
  await ownTurn()
  const commit = closeTurn(db, opened, {
    status: end.type === 'failed' || end.type === 'interrupted' ? end.type : 'done',
    error: end.type === 'failed' ? end.message : null,
    files,
    uncovered: uniqBy([...(backup?.uncovered.values() ?? []), ...(git?.uncovered ?? [])], ({ path }) => path),
  })
  if (commit.status === 'done') keepDefaults(db, commit, settings())
  if (files) backup?.verifyLater()
  return { commit, end }
}

function openTurn(db: Db, { id, message: { runner, input, approve }, narration, images, steering }: TurnOrder): Turn {
  const branch = db.branches.get(input.branchId)
  const commit = newCommit(branch, {
    id,
    kind: 'turn',
    status: 'running',
    title: titleOf(runner.prompt),
    prompt: narration ? '' : runner.prompt,
    narration,
    news: [...newsOf(db, branch.id), ...(steering?.news ?? [])],
    ...(steering && { steers: true }),
    agent: runner.agent,
    model: runner.model?.id ?? null,
    previewRevert: false,
    allowedAll: approve === 'all',
    instructionsHash: null,
    reportedTokens: null,
  })
  db.transaction(() => {
    db.commits.put(commit)
    db.messages.saveImages(id, images)
    db.drafts.delete(id)
    const queue = branch.queue.filter((queued) => queued.id !== id)
    const running = { status: 'running', statusText: null, mergedInto: null } as const
    db.branches.update(branch.id, { ...running, ...noNews, headId: id, queue, task: branch.task || runner.prompt })
  })
  return commit
}

/** Gives the turn its workspace, and tells the model what has happened there. From now on it can be undone. */
function settleIn(db: Db, opened: Turn, workspace: WorkspaceRecord, message: Message): Turn {
  const failure = setupFailure(workspace)
  // Where the turn made the worktree, nobody has seen the failure yet.
  if (failure && workspace.id !== opened.workspaceId)
    message.shortfall = `The worktree was not ready for this turn. ${failure}`
  const warning =
    failure && `This worktree may lack what its start command provides, such as its dependencies. ${failure}`
  const isKnown =
    warning && conversationFrom(db, opened.id).some((it) => it.kind === 'turn' && it.news.includes(warning))
  const news = [...opened.news, ...newsOf(db, opened.branchId), ...(warning && !isKnown ? [warning] : [])]
  const commit = { ...opened, workspaceId: workspace.id, news }
  db.transaction(() => {
    db.commits.update(commit.id, { workspaceId: workspace.id, news }, { quiet: true })
    db.branches.update(commit.branchId, noNews, { quiet: true })
    db.operations.put(operationFor(db, commit, workspace.id))
  })
  return commit
}

/** The root stands in for a session's own subfolder that is gone, never for one that the caller named. */
async function workingFolder(db: Db, root: string, commit: Turn, subfolder: string | undefined): Promise<string> {
  const folder = join(root, subfolder ?? db.sessions.get(commit.sessionId).subfolder)
  if (!isWithin(root, folder)) throw new PleachError('InvalidInputError', `${folder} is outside the workspace ${root}.`)
  if (existsSync(folder)) return folder
  if (subfolder === undefined) return root
  if (db.branches.get(commit.branchId).kind !== 'sub-agent')
    throw new PleachError('NotFoundError', `Cannot run in ${folder}: there is no such folder. Run from another.`)
  // A sub-agent's worktree lacks its parent's ignored folders.
  await mkdir(folder, { recursive: true })
  return folder
}

type Running = {
  commit: Turn
  reply: ReplyStream
  backup: TurnBackup
  git: GitRecord
  watches: Watches
  setup: LoadedSetup
  signal: AbortSignal
}

function hostFor(
  needs: RunNeeds,
  { message, team }: TurnOrder,
  { commit, reply, backup, git, watches, setup, signal }: Running,
  place: Place,
): TurnHost {
  const { db, approvals, forecasts, settings } = needs
  const { id, branchId, sessionId } = commit
  const waits = new Waits(signal)
  const noteEdit = (paths: readonly string[]): void => {
    if (paths.length > 0 && message.approve !== 'all') db.projects.noteAgentsWrite(db.sessions.projectIdOf(commit))
  }
  return {
    ...watches.calls,
    ...agentCalls(needs, message, commit, signal),
    ...team.callsFor(message, signal, waits),
    ...checkCalls(needs, message, place, waits),
    stopWaiting: (callId) => waits.stop(callId),
    part: (index, part) => reply.set(index, part),
    append: (index, text) => reply.append(index, text),
    // These reach the disk with the turn's next call, or its end.
    instructions: (sent) =>
      void db.unsynced(() =>
        db.commits.update(id, { instructionsHash: db.messages.saveInstructions(sent) }, { quiet: true }),
      ),
    usage: (usage, context) => db.unsynced(() => addUsageTo(db, id, usage, context)),
    waiting: (statusText) => void db.unsynced(() => db.branches.update(branchId, { statusText })),
    approve: async (request) =>
      (await setup.refusalOf(request)) ?? approvals.seek(message, commit, request, signal, place),
    guidesFor: setup.guidesFor,
    async beginWrite(callId, paths) {
      noteEdit(paths)
      await backup.begin(callId, paths, signal)
      await git.begin()
      reply.beginWrite(callId)
    },
    wrote(callId, paths) {
      noteEdit(paths)
      backup.report(callId, paths)
    },
    async endWrite(callId) {
      const seen = watches.close(callId)
      // Both are asked at once, so that a turn which ends meanwhile waits for them.
      const recorded = git.end(seen.then((each) => each.git))
      await Promise.all([
        recorded,
        backup.end(
          callId,
          Promise.allSettled([recorded]).then(async () => (await seen).written),
        ),
      ])
      forecasts.renewSoon(sessionId)
    },
    async dollarsLeft() {
      await askAboutPrice({ db, approvals, settings }, message, commit, signal)
      return dollarsLeft(db, settings(), sessionId)
    },
    beginStep: betweenSteps({ db }, message, reply),
    ask: (question) => approvals.ask(message, commit, question, signal),
  }
}
