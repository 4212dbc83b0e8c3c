import { z } from 'zod'
import { call } from './call.ts'
import { BackgroundProcess } from './models.ts'

export const Server = z.object({
  port: z.number(),
  url: z.string(),
  processId: z.string().nullable().describe('The background process that printed its address'),
})
export type Server = z.infer<typeof Server>

export const Running = z.object({
  workspaceId: z.string(),
  servers: z.array(Server),
  processes: z.array(BackgroundProcess),
})
export type Running = z.infer<typeof Running>

export const servers = {
  list: call(
    'The servers that answer, for each workspace with a run command or a background process',
    z.object({ workspaceIds: z.array(z.string()).max(20).default([]).describe('More workspaces to look at') }),
    z.array(Running),
  ),
}
