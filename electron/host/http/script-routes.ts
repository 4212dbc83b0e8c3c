import { isAbsolute } from 'node:path'
import { call, eventIterator, os, withEventMeta } from '@orpc/server'
import { z } from 'zod'
import { done } from '../../../shared/contract/call.ts'
import { eventSchemas } from '../../../shared/events.ts'
import { openDirectory } from '../../workspaces/projects/open.ts'
import { aroundCalls } from '../around-calls.ts'
import type { HostContext } from '../compose.ts'
import { streamEvents } from '../event-stream.ts'
import { worktrees } from '../handlers/worktrees.ts'

const base = os.$context<HostContext>().$route({ inputStructure: 'detailed' }).use(aroundCalls)

// The host's current folder means nothing to its caller.
const absolutePath = z.string().refine(isAbsolute, 'Expected an absolute path')
const query = z.object({ directory: absolutePath.describe('Any folder of the project') })
// Loose, because a request also has headers.
const request = z.looseObject({ query })
const ofWorktree = request.extend({ body: z.object({ directory: absolutePath.describe('The worktree') }) })

const create = base
  .route({ method: 'POST', path: '/experimental/worktree', summary: 'Create a worktree; an event follows' })
  .input(
    request.extend({
      body: z.object({ name: z.string().optional(), startCommand: z.string().optional() }).optional(),
    }),
  )
  .output(z.object({ name: z.string(), branch: z.string().nullable(), directory: z.string() }))
  .handler(async ({ input, context }) => {
    const { project } = await openDirectory(context.db, context.workspaces, input.query.directory)
    return call(worktrees.create, { projectId: project.id, ...input.body }, { context })
  })

const list = base
  .route({ method: 'GET', path: '/experimental/worktree', summary: "The worktrees' directories" })
  .input(request)
  .output(z.array(z.string()))
  .handler(async ({ input, context }) => {
    const { project } = await openDirectory(context.db, context.workspaces, input.query.directory)
    const found = await call(worktrees.list, { projectId: project.id }, { context })
    // One that could not be created has a row, to say why, but no folder.
    return found.filter(({ status }) => status !== 'failed').map(({ directory }) => directory)
  })

const remove = base
  .route({ method: 'DELETE', path: '/experimental/worktree', summary: 'Save a worktree, then remove it' })
  .input(ofWorktree)
  .output(done)
  .handler(async ({ input, context }) => {
    const { workspace } = await openDirectory(context.db, context.workspaces, input.query.directory)
    await call(worktrees.remove, { ...input.body, askedFrom: workspace.id }, { context })
    return true as const
  })

const reset = base
  .route({ method: 'POST', path: '/experimental/worktree/reset', summary: 'Save a worktree, then reset it' })
  .input(ofWorktree)
  .output(done)
  .handler(async ({ input, context }) => {
    const { workspace } = await openDirectory(context.db, context.workspaces, input.query.directory)
    await call(worktrees.reset, { ...input.body, askedFrom: workspace.id }, { context })
    return true as const
  })

const SentEvent = z.object({
  type: z.enum(Object.keys(eventSchemas)),
  properties: z.record(z.string(), z.unknown()),
  projectId: z.string().nullable(),
})

const event = base
  .route({ method: 'GET', path: '/event', summary: 'Server-sent events, of every project unless one is named' })
  .input(z.looseObject({ query: query.partial() }))
  .output(eventIterator(SentEvent))
  .handler(async ({ input, context, signal, lastEventId }) => {
    const { directory } = input.query
    const projectId =
      directory === undefined ? undefined : (await openDirectory(context.db, context.workspaces, directory)).project.id
    const after = /^\d+$/.test(lastEventId ?? '') ? Number(lastEventId) : undefined
    return (async function* () {
      for await (const { sequence, ...sent } of streamEvents(context, { after, projectId }, signal)) {
        yield withEventMeta(sent, { id: String(sequence) })
      }
    })()
  })

/** The routes that name a project by a folder, so that a script needs no ids. */
export const scriptRoutes = { experimental: { create, list, remove, reset }, event }
