import { eventIterator, oc, type } from '@orpc/contract'
import { z } from 'zod'
import type { PleachEvent } from '../events.ts'
import { NoSandbox } from '../sandbox.ts'
import { Settings } from '../settings.ts'
import { call, callerEnvironment, done, nothing } from './call.ts'

export const Check = z.object({ name: z.string(), status: z.enum(['ok', 'warning', 'failed']), text: z.string() })
export type Check = z.infer<typeof Check>

export const Folders = z.object({
  directory: z.string().describe('With its links followed'),
  parent: z.string().nullable(),
  folders: z.array(z.object({ name: z.string(), directory: z.string(), isRepository: z.boolean() })),
  more: z.boolean().describe('There are too many to list'),
})
export type Folders = z.infer<typeof Folders>

export const host = {
  events: oc
    .route({ summary: 'Every event from now on, or after a sequence number' })
    .input(
      z.object({
        after: z.number().optional(),
        projectId: z.string().optional(),
        types: z.array(z.string()).optional().describe('Only these, and `connected`'),
        changesOnly: z.boolean().optional().describe('Do not repeat the parts and images of a commit that changes'),
      }),
    )
    .output(eventIterator(type<PleachEvent>())),
  status: call(
    'The running host',
    nothing,
    z.object({
      hostId: z.string(),
      version: z.string(),
      pid: z.number(),
      home: z.string(),
      runningTurns: z.number(),
      working: z.boolean().describe('A turn, a call or work in the background is under way'),
    }),
  ),
  doctor: call(
    'Check git, the runtime, keys, agents and the stored data',
    z.object({ env: callerEnvironment }).optional(),
    z.array(Check),
  ),
  sandbox: call('Why no sandbox can start; null where one can', nothing, z.object({ noSandbox: NoSandbox.nullable() })),
  folders: call(
    "The folders in a folder of the host's machine",
    z.object({ directory: z.string().default('~').describe("Absolute, or from the user's home") }),
    Folders,
  ),
  stop: call('End every agent, then the host', nothing, done),
  handOver: call('Have an idle background host leave; false if it stays', nothing, z.boolean()),
}

export const settings = {
  get: call(
    'The settings in force, and what is wrong with their file',
    nothing,
    z.object({ settings: Settings, path: z.string(), problem: z.string().nullable() }),
  ),
  set: call(
    "Change one setting and keep the file's comments; with no value, return it to its default",
    z.object({ path: z.array(z.string()).min(1), value: z.unknown().optional() }),
    Settings,
  ),
}

export const storage = {
  usage: call(
    'What the backups, the trash, the spare worktrees and the caches of sandboxes take up',
    nothing,
    z.object({
      projects: z.array(z.object({ projectId: z.string(), name: z.string(), bytes: z.number() })),
      trashBytes: z.number(),
      spareBytes: z.number(),
      dependencyBytes: z.number().describe("The worktrees' copies of dependencies, and their spares"),
      sandboxBytes: z.number(),
    }),
  ),
  clean: call(
    'Expire old backups, empty old trash, and repair and pack the stores',
    nothing,
    z.object({ expired: z.number(), freedBytes: z.number(), notes: z.array(z.string()) }),
  ),
}
