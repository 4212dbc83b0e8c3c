import { expect, test } from 'vitest'
import { tell } from './isolated.ts'
import type { McpStory } from './mcp-story.ts'
import { agentIds } from './setups.ts'

test.for(agentIds)("%s calls the workspace's and the user's MCP servers, each of which starts once", async (agent) => {
  const { turns, approvals, starts, running, request, sawImage, statusAfterRevert } = await tell<McpStory>(
    'mcp-story.ts',
    agent,
  )

  expect
    .soft(turns)
    .toMatchObject([{ status: 'done', files: [{ path: 'note.txt', change: 'added' }] }, { status: 'done' }])
  expect.soft([approvals.length, statusAfterRevert]).toEqual([1, ''])
  expect.soft(starts).toEqual({ notes: 1, untrusted: 0, ofclaude: 1, ofcodex: 1 })
  // It starts its own itself.
  expect.soft(running).toEqual(['notes', 'all', 'ofclaude', 'ofcodex'].filter((name) => name !== `of${agent}`))
  const told = [
    'Author of ofclaude',
    'Author of ofcodex',
    '[key hidden by Pleach]',
    'made-up-value',
    'notes__crash',
    'notes_crash',
  ]
  expect.soft(told.filter((text) => request.includes(text))).toEqual(told.slice(0, 3))
  expect.soft(sawImage).toBe(true)
})
