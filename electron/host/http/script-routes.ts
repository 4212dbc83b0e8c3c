import { isAbsolute } from 'node:path'
import { call, eventIterator, os, withEventMeta, type AnyProcedure, type Route } from '@orpc/server'
import { z } from 'zod'
import { done } from '../../../shared/contract/call.ts'
import { eventSchemas } from '../../../shared/events.ts'
import { aroundCalls } from '../around-calls.ts'
import type { HostContext } from '../compose.ts'
import { streamEvents } from '../event-stream.ts'
import { projects } from '../handlers/projects.ts'
import { worktrees } from '../handlers/worktrees.ts'

const base = os.$context<HostContext>().$route({ inputStructure: 'detailed' }).use(aroundCalls)

// The host's current folder means nothing to its caller.
const absolutePath = z.string().refine(isAbsolute, 'Expected an absolute path')
const query = z.object({ directory: absolutePath.describe('Any folder of the project') })
// Loose, because a request also has headers.
const request = z.looseObject({ query })
const newWorktree = z.object({ name: z.string().optional(), startCommand: z.string().optional() })

const create = base
  .route({ method: 'POST', path: '/experimental/worktree', summary: 'Create a worktree; an event follows' })
  .input(request.extend({ body: newWorktree.optional() }))
  .output(z.object({ name: z.string(), branch: z.string().nullable(), directory: z.string() }))
  .handler(async ({ input, context }) => {
    const { project } = await call(projects.open, input.query, { context })
    return call(worktrees.create, { projectId: project.id, ...input.body }, { context })
  })

const list = base
  .route({ method: 'GET', path: '/experimental/worktree', summary: "The worktrees' directories" })
  .input(request)
  .output(z.array(z.string()))
  .handler(async ({ input, context }) => {
    const { project } = await call(projects.open, input.query, { context })
    const found = await call(worktrees.list, { projectId: project.id }, { context })
    // One that could not be created has a row, to say why, but no folder.
    return found.filter(({ status }) => status !== 'failed').map(({ directory }) => directory)
  })

function changing(verb: 'remove' | 'reset', route: Route): AnyProcedure {
  return base
    .route({ ...route, summary: `Save a worktree, then ${verb} it` })
    .input(request.extend({ body: z.object({ directory: absolutePath.describe('The worktree') }) }))
    .output(done)
    .handler(async ({ input, context }) => {
      const { workspace } = await call(projects.open, input.query, { context })
      await call(worktrees[verb], { ...input.body, askedFrom: workspace.id }, { context })
      return true as const
    })
}

const remove = changing('remove', { method: 'DELETE', path: '/experimental/worktree' })
const reset = changing('reset', { method: 'POST', path: '/experimental/worktree/reset' })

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
    const projectId = directory && (await call(projects.open, { directory }, { context })).project.id
    const after = /^\d+$/.test(lastEventId ?? '') ? Number(lastEventId) : undefined
    return (async function* () {
      for await (const { sequence, ...sent } of streamEvents(context, { after, projectId }, signal)) {
        yield withEventMeta(sent, { id: String(sequence) })
      }
    })()
  })

/** The routes that name a project by a folder, so that a script needs no ids. */
export const scriptRoutes = { experimental: { create, list, remove, reset }, event }
