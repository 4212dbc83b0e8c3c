// The conversations that the scripted agent keeps with `--history`, a JSON file for each.
import { randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type * as acp from '@agentclientprotocol/sdk'

export interface KeptConversation extends acp.SessionInfo {
  readonly updates: acp.SessionUpdate[]
}

const pageLength = 2

export class ScriptedHistory {
  readonly #data: string
  readonly #folder: string

  constructor(data: string) {
    this.#data = data
    this.#folder = join(data, 'kept')
    mkdirSync(this.#folder, { recursive: true })
  }

  keep(conversation: KeptConversation): void {
    writeFileSync(join(this.#folder, conversation.sessionId), JSON.stringify(conversation))
    writeFileSync(join(this.#data, conversation.sessionId), '')
  }

  read(sessionId: string): KeptConversation {
    return JSON.parse(readFileSync(join(this.#folder, sessionId), 'utf8')) as KeptConversation
  }

  page(cursor: string | null | undefined): acp.ListSessionsResponse {
    const [ids, start] = [readdirSync(this.#folder), Number(cursor ?? 0)]
    const end = start + pageLength
    const sessions = ids.slice(start, end).map((id) => ({ ...this.read(id), updates: undefined }))
    return { sessions, nextCursor: end < ids.length ? String(end) : null }
  }

  fork(originalId: string): { sessionId: string } {
    const sessionId = randomUUID()
    this.keep({ ...this.read(originalId), sessionId })
    return { sessionId }
  }
}

export function said(by: 'user' | 'agent', text: string, messageId?: string): acp.SessionUpdate {
  return { sessionUpdate: `${by}_message_chunk`, content: { type: 'text', text }, messageId }
}
