import { expect, test } from 'vitest'
import type { HistoryStory } from './history-story.ts'
import { tell } from './isolated.ts'
import type { LeadingStory } from './leading-story.ts'
import { agentIds } from './setups.ts'

test.for(agentIds)('%s leads another agent, merges, bisects, takes a screenshot and checks', async (agent) => {
  const { chat, subAgent, greetings, request, sawImage } = await tell<LeadingStory>('leading-story.ts', agent)

  expect(chat.map(({ kind, status, error }) => [kind, status, error])).toEqual(
    ['turn', 'merge', 'turn', 'revert', 'turn'].map((kind) => [kind, 'done', null]),
  )
  const calls = chat.flatMap(({ parts }) => parts).filter((part) => part.type === 'tool')
  expect(calls.filter(({ status }) => status !== 'done')).toEqual([])
  expect(calls.map(({ name }) => name).join(' ')).toBe(
    'spawn_agent sub_agent merge_branches bisect shell screenshot check',
  )
  expect(subAgent).toMatchObject({ agent: agent === 'codex' ? 'claude' : 'codex', files: [{ path: 'greeting.txt' }] })
  expect(greetings).toEqual(['goodbye\n', 'hello world\n'])
  expect(request).toMatch(
    /Said goodbye.*\+goodbye.*\[Pleach\].*Go on with.*broke with .*Say farewell.*titled .*Shop.*passes.*hello world/,
  )
  expect(sawImage).toBe(true)
})

test.for(agentIds)("%s's own conversations are listed, and one goes on in a copy", async (agent) => {
  const { listed, continued } = await tell<HistoryStory>('history-story.ts', agent)

  // Gemini CLI has no `session/list`, and opencode lists one folder at a time.
  const folders = { claude: ['docs', ''], codex: ['docs', ''], gemini: [], opencode: [''] }[agent]
  expect(listed.map(({ subfolder }) => subfolder)).toEqual(folders)
  if (!continued) return
  const { turns, status, inPleach, outside, afterwards } = continued
  expect(turns).toMatchObject([
    { imported: true, prompt: 'Change the greeting.', text: 'Changed the greeting.' },
    { imported: true, prompt: 'What does it say?', text: 'It says goodbye.' },
    { prompt: 'Said in Pleach.', status: 'done' },
  ])
  expect(turns[0]!.parts).toContainEqual(expect.objectContaining({ type: 'tool', status: 'done' }))
  expect(status).toBe('')
  // Its own session went on, and not a recap.
  expect(inPleach).toMatch(/"role":"tool".*It says goodbye.*Said in Pleach/)
  expect(outside).toContain('It says goodbye.')
  expect(outside).not.toContain('Said in Pleach')
  expect(afterwards.map(({ length }) => length)).toEqual([folders.length - 1, folders.length])
})
