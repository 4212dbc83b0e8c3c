import type * as acp from '@agentclientprotocol/sdk'
import { Image, type Part } from '../../../shared/messages.ts'
import { appendToPart } from '../../../shared/streaming.ts'
import { textOf } from '../mcp/content.ts'
import { maskSecrets } from '../secrets.ts'
import { UpdateReader } from './updates.ts'

export interface OldTurn {
  prompt: string
  readonly images: Image[]
  readonly parts: Part[]
}

interface Reading {
  readonly turn: OldTurn
  readonly reply: UpdateReader
  readonly messageId?: string | null
}

/** Sorts the updates in which an agent replays a conversation into turns. The protocol marks none, so each prompt starts one. */
export class Replay {
  readonly turns: OldTurn[] = []
  readonly #secrets: readonly string[]
  /** A call that ran in the background may end in a later turn. */
  readonly #callers = new Map<string, UpdateReader>()
  #latest: Reading | undefined

  constructor(secrets: readonly string[]) {
    this.#secrets = secrets
  }

  take(update: acp.SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'user_message_chunk':
        return this.#addToPrompt(update)
      case 'agent_message_chunk':
        return this.#reply().chunk('text', update)
      case 'agent_thought_chunk':
        return this.#reply().chunk('reasoning', update)
      case 'plan':
        return this.#reply().plan(update)
      case 'tool_call':
      case 'tool_call_update': {
        const caller = update.sessionUpdate === 'tool_call_update' && this.#callers.get(update.toolCallId)
        const reply = caller || this.#reply()
        this.#callers.set(update.toolCallId, reply)
        return void reply.call(update)
      }
      default:
      // The rest describe the session as it is now.
    }
  }

  #addToPrompt({ content, messageId }: acp.ContentChunk): void {
    const latest = this.#latest
    const goesOn = latest?.turn.parts.length === 0 && latest.messageId === messageId
    const { turn } = goesOn ? latest : this.#begin(messageId)
    const image =
      content.type === 'image' && Image.safeParse({ mediaType: content.mimeType, base64: content.data }).data
    if (image) turn.images.push(image)
    else turn.prompt += maskSecrets(textOf(content), this.#secrets)
  }

  /** A conversation that was compacted may start with a reply. */
  #reply(): UpdateReader {
    return (this.#latest ?? this.#begin(null)).reply
  }

  #begin(messageId: Reading['messageId']): Reading {
    const turn: OldTurn = { prompt: '', images: [], parts: [] }
    const { parts } = turn
    const sink = {
      part: (index: number, part: Part) => void (parts[index] = part),
      append: (index: number, text: string) => void (parts[index] &&= appendToPart(parts[index], text)),
    }
    this.turns.push(turn)
    // A reply that is too long is only cut, since it has ended.
    return (this.#latest = { turn, messageId, reply: new UpdateReader(sink, this.#secrets, () => {}) })
  }
}
