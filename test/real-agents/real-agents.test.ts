import { expect, test } from 'vitest'
import { tell } from './isolated.ts'
import { agentIds } from './setups.ts'
import type { Story } from './story.ts'

test.for(agentIds)(
  '%s asks, edits a file, is reverted, hears of it in its next turn, and runs commands in the sandbox',
  async (agent) => {
    const story = await tell<Story>('story.ts', agent)

    expect(story.edit).toMatchObject({ status: 'done', error: null, text: 'Changed the greeting.' })
    expect(story.approvals).toEqual([expect.stringMatching(/^(edit|shell): [^]*goodbye/)])
    expect(story.edit.parts).toContainEqual(expect.objectContaining({ type: 'tool', status: 'done' }))
    expect(story.edit.files).toEqual([{ path: 'greeting.txt', change: 'modified' }])
    expect(story.afterEdit).toBe('goodbye world\n')

    expect(story.afterRevert).toBe('hello world\n')
    expect(story.gitStatus).toBe('')

    // Its own session went on: the model sees its earlier tool calls, and the reply replays none of them.
    const reply = story.next.parts.filter(({ type }) => type !== 'notice')
    expect(reply).toMatchObject([{ type: 'text', text: 'It was taken back.' }])
    expect(story.nextRequest.map(({ role }) => role)).toContain('tool')
    expect(JSON.stringify(story.nextRequest.filter(({ role }) => role === 'user').slice(-2))).toMatch(/revert/i)

    // In `auto` its own shell is gone, and only leaving the sandbox asks.
    const { turn, approvals, results, logs, status } = story.auto
    expect(turn.files.map(({ path }) => path)).toEqual(['left.txt', 'made.txt'])
    expect(approvals).toEqual(['shell: echo left >left.txt'])
    expect(turn.parts.filter((part) => part.type === 'tool' && /made\.txt|pleach/.test(part.title))).toHaveLength(1)
    expect(results).toContain('tried to write /usr/planted')
    expect(results).not.toContain('made-up-key')
    expect([logs, status]).toEqual([['Made', 'start'], ''])
    expect(story.ownShell).toEqual(['shell: touch asked.txt'])
  },
)
