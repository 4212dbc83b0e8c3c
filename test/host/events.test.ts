import { expect } from 'vitest'
import { applyEvent, type Transcript } from '../../renderer/chat/transcript.ts'
import type { PleachEvent } from '../../shared/events.ts'
import { test } from '../support/project.ts'

test('a client that gets only changes ends up with the same chat as one that gets whole commits', async ({
  project,
}) => {
  const { branch } = await project.locate()
  const streams = [await project.api.host.events({ changesOnly: true }), await project.api.host.events({})]
  for (const stream of streams) await stream.next()
  const { id } = await project.exec('echo said; echo 1 >file')
  const whole = await project.api.commits.get({ id })
  const closings = []
  for (const stream of streams) {
    let [chat, last]: [Transcript, PleachEvent?] = [{ commits: [], more: false }]
    for await (last of stream) {
      chat = applyEvent(chat, branch.id, last)
      if (chat.commits.some((commit) => commit.id === id && commit.status === 'done')) break
    }
    expect(chat.commits.at(-1)).toEqual(whole)
    closings.push(last?.properties)
  }
  expect(closings).toMatchObject([{ bare: true, commit: { parts: [] } }, { commit: { parts: [{ output: 'said\n' }] } }])
})
