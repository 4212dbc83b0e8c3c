import { expect, test } from 'vitest'
import type { Commit } from '../../shared/sessions.ts'
import { habits } from './habits.ts'
import { tell } from './isolated.ts'
import type { LifeStory } from './life-story.ts'
import { agentIds, type AgentId } from './setups.ts'

/** The table in docs/reference/other-agents.md says the same. */
const has = {
  effort: ['claude', 'codex', 'opencode'],
  todos: ['claude', 'codex', 'opencode'],
  images: ['claude', 'opencode'],
  questions: ['claude', 'codex'],
  cost: ['claude', 'opencode'],
  capInTurn: ['claude'],
  allTokens: ['claude', 'codex', 'gemini'],
} satisfies Record<string, AgentId[]>

const callsOf = ({ parts }: Commit): Extract<Commit['parts'][number], { type: 'tool' }>[] =>
  parts.filter((part) => part.type === 'tool')

test.for(agentIds)('%s lives from turn to turn, and shows all that it offers', async (agent, { annotate }) => {
  const story = await tell<LifeStory>('life-story.ts', agent)
  const { offers, work, planning, capped } = story
  const own = habits[agent]
  const can = (feature: keyof typeof has): boolean => (has[feature] as AgentId[]).includes(agent)
  await annotate(`From a later message to its model: ${story.startsMs.join(', ')} ms`)

  const ids = offers[1]!.options.map(({ id }) => id)
  expect(ids).toEqual(expect.arrayContaining(['mode', 'model']))
  expect(ids.includes('effort')).toBe(can('effort'))
  expect(offers[0]!.commands.map(({ name }) => name)).toContain(own.command)
  const [chosen, asked] = own.models.map((model) => expect.stringContaining(model.split('/').at(-1)!))
  expect(story.models).toEqual([chosen, asked, chosen])

  expect(work).toMatchObject({ status: 'done', error: null })
  const calls = callsOf(work)
  expect(calls.filter(({ status }) => status !== 'done')).toEqual([])
  expect(calls).toContainEqual(expect.objectContaining({ name: 'execute', output: expect.stringContaining('two') }))
  expect(calls).toContainEqual(expect.objectContaining({ isDiff: true, output: expect.stringContaining('\n+goodbye') }))
  expect(calls.some(({ image }) => image)).toBe(can('images'))
  expect(work.parts.some(({ type }) => type === 'plan')).toBe(can('todos'))
  expect(work.usage.inputTokens).toBe(can('allTokens') ? 7000 : 1000)

  expect(story.left).toEqual([['sleep 600'], []])
  expect(story.afterRewind).toContain('Do the first work.')
  expect(story.afterRewind).not.toContain('alpha')
  expect(story.command.status).toBe('done')
  // Had the news of the revert gone with it, its model would have got it as a prompt.
  if (agent !== 'opencode') expect(story.command.text).not.toBe('Done.')

  expect(planning.turn.status).toBe('done')
  if (can('questions')) {
    expect(planning.asked).toEqual([
      expect.stringMatching(/^question Red,Blue[^]*Which colour/),
      expect.stringMatching(/^plan : Paint it/),
    ])
    expect(planning.heard).toContain('Mauve')
    expect(Object.values(planning.options)).not.toContain('plan')
  } else expect(planning.options).toMatchObject(own.planning)

  const [living, resumed] = story.dollars
  if (can('cost')) {
    expect(living).toBeGreaterThan(0)
    expect(resumed).toBeCloseTo(living!, 6)
    expect(capped.map(({ status }) => status)).toEqual([can('capInTurn') ? 'failed' : 'done', 'failed'])
    expect(capped[1]!.error).toContain('spending cap')
  } else {
    expect(story.dollars).toEqual([null, null])
    expect(capped[0]!.parts.at(-1)).toMatchObject({ type: 'notice', text: expect.stringContaining('reports no cost') })
  }
})
