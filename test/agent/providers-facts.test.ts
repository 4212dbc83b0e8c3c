import { expect, test as testAlone } from 'vitest'
import { factsOf } from '../../electron/agents/providers/model-facts.ts'
import { Settings } from '../../shared/settings.ts'
import { pleach } from '../support/cli.ts'
import { test } from './harness.ts'
import { StrictServer } from './strict-providers.ts'

testAlone.for([
  ['anthropic/claude-haiku-4-5-20251001', null, 200_000, 1],
  ['anthropic/claude-opus-5-5', null, 1_000_000, 4],
  ['anthropic/claude-opus-5-9', null, 200_000, undefined],
  ['openai/gpt-5', null, 272_000, 1.25],
  ['google/gemini-2.5-flash', null, 1_048_576, 0.3],
  ['compatible/anthropic/claude-sonnet-4.5', 'https://openrouter.ai/api/v1', 1_000_000, 3],
  ['compatible/gpt-5', 'https://gateway.example/v1', 128_000, undefined],
  ['ollama/gpt-5', null, 32_000, undefined],
] as const)('%s at %s takes %i tokens, at $%s a million', async ([id, address, window, price]) => {
  const { contextWindow, prices } = await factsOf(id, Settings.parse({}), address)
  expect([contextWindow, prices?.[0]?.input]).toEqual([window, price])
})

test('writes to the cache and long requests cost what the catalogue says', async ({ project, agent }) => {
  const server = await new StrictServer().serve(project, 'openai/gpt-6-astra')
  const costOf = async (input_tokens: number): Promise<number> => {
    const input_tokens_details = { cached_tokens: 10_000, cache_write_tokens: 20_000 }
    server.usage = { input_tokens, input_tokens_details, output_tokens: 1000 }
    return (await agent.prompt('Hi')).usage.dollars! / 2
  }
  expect(await costOf(100_000)).toBeCloseTo(0.07 * 10 + 0.01 * 1 + 0.02 * 12.5 + 0.001 * 50, 6)
  expect(await costOf(300_000)).toBeCloseTo(0.27 * 20 + 0.01 * 2 + 0.02 * 25 + 0.001 * 75, 6)
})

test('under a cap, a model of unknown price runs only once the user allows it', async ({ project, agent, model }) => {
  const { branchId } = await agent.prompt('Before the cap')
  await project.api.settings.set({ path: ['limits', 'dollarsPerSession'], value: 5 })
  const unattended = await pleach(project, 'run', '--approve=all', 'Hi')
  expect([unattended.exitCode, unattended.stderr]).toEqual([1, expect.stringMatching(/no terminal.*Enter its prices/)])
  await expect(project.api.branches.compact({ branchId })).rejects.toThrow('price of compatible/scripted is not known')
  const denied = await agent.prompt('Hi', { approve: 'all', answer: async () => 'deny' })
  expect([denied.error, model.requests.length]).toEqual([expect.stringContaining('You declined'), 1])

  const asked = async (options = {}) => {
    const { status, approvals } = await agent.prompt('Hi', options)
    return [status, ...approvals.map(({ kind, detail }) => `${kind} ${detail}`)]
  }
  expect(await asked()).toEqual(['done', 'price compatible/scripted'])
  expect(await asked()).toEqual(['done'])
  expect(await asked({ model: 'compatible/other' })).toEqual(['done', 'price compatible/other'])
  await project.api.settings.set({ path: ['models', 'compatible/free'], value: { inputPrice: 0, outputPrice: 0 } })
  expect(await asked({ model: 'compatible/free' })).toEqual(['done'])
})

test('reasoning effort reaches each provider in its own form, and only a model that has it', async ({
  project,
  agent,
}) => {
  await project.repo()
  await project.api.settings.set({ path: ['models', 'compatible/m'], value: { efforts: ['low', 'high'] } })
  const branchId = (await project.locate()).branch.id
  await project.api.branches.configure({ branchId, effort: 'low' })
  for (const [id, form] of [
    ['anthropic/claude-opus-4-5', { output_config: { effort: 'low' }, thinking: { type: 'enabled' } }],
    ['openai/gpt-5-2025-08-07', { reasoning: { effort: 'low', summary: 'auto' } }],
    [
      'google/gemini-3.5-flash',
      { generationConfig: { thinkingConfig: { thinkingLevel: 'low', includeThoughts: true } } },
    ],
    ['compatible/m', { reasoning_effort: 'low' }],
    ['anthropic/claude-haiku-4-5', null],
    ['openai/gpt-4o', null],
  ] as const) {
    const server = await new StrictServer().serve(project, id)
    await agent.prompt('Hi')
    if (form) expect(server.taken[0]).toMatchObject(form)
    else expect(JSON.stringify(server.taken[0])).not.toContain('effort')
    expect((await project.api.models.facts({ model: id })).efforts.includes('low')).toBe(form !== null)
  }
  await expect(project.run('Hi', { effort: 'low' })).rejects.toThrow('openai/gpt-4o has no reasoning effort "low"')

  const server = new StrictServer(({ reasoning }) => reasoning.effort === 'minimal' && 'Unsupported: reasoning.effort')
  await server.serve(project, 'openai/gpt-5')
  await expect(project.run('Hi', { effort: 'max' })).rejects.toThrow('Choose one of minimal, low, medium, high.')
  expect((await pleach(project, 'run', '--effort=high', 'Hi')).exitCode).toBe(0)
  const refused = await agent.prompt('Hi', { effort: 'minimal' })
  expect(refused.parts).toContainEqual(expect.objectContaining({ text: expect.stringContaining('effort "minimal"') }))
  await agent.prompt('Hi', { branchId: (await project.api.branches.fork({ commitId: refused.id })).branchId })
  const efforts = server.taken.map(({ reasoning }) => reasoning.effort)
  expect(efforts).toEqual(['high', 'high', undefined, undefined, 'low', 'low'])
})

test('Ollama is asked for its context size, and is never sent a prompt that it would cut', async ({
  project,
  agent,
}) => {
  const server = await new StrictServer().serve(project, 'ollama/qwen3')
  const loaded = [{ name: 'other:latest', context_length: 2048 }]
  server.routes['/api/ps'] = () => ({ models: loaded })
  server.routes['/api/generate'] = ({ model }) => loaded.push({ name: `${model}:latest`, context_length: 8192 })
  server.routes['/api/show'] = () => ({ thinking: { values: [false, true] } })
  const long = 'word '.repeat(40_000)
  const refused = await agent.prompt(long)
  expect([refused.error, server.taken]).toEqual([expect.stringMatching(/8,192 tokens.*OLLAMA_CONTEXT_LENGTH/), []])

  loaded[1]!.context_length = 131_072
  expect((await agent.prompt('Again', { effort: 'none' })).status).toBe('done')
  expect(JSON.stringify(server.taken[0])).toContain(long)
  expect([server.taken[0].reasoning_effort, (await project.locate()).branch.context?.window]).toEqual(['none', 131_072])
})
