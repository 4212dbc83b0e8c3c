import { join } from 'node:path'
import { expect, vi } from 'vitest'
import type { TurnInput } from '../../shared/contract/turns.ts'
import type { Approval, Branch, Commit } from '../../shared/sessions.ts'
import { textOf, type ScriptedModel } from '../support/model.ts'
import type { TestProject } from '../support/project.ts'

export const patiently = { timeout: 60_000 }

/** A command that says when it has begun, and runs until the test opens the gate. */
export function gate(project: TestProject, name: string) {
  const [reached, open] = [join(project.beside, `${name}.reached`), join(project.beside, `${name}.open`)]
  return {
    call: ['shell', { command: `touch ${reached}; until [ -e ${open} ]; do sleep 0.05; done` }] as const,
    reached: () => expect.poll(() => project.exists(reached), patiently).toBe(true),
    open: () => project.write(open, ''),
  }
}

/** Sends a message as the window does, and answers with its id. */
export async function send(project: TestProject, prompt: string, options: Partial<TurnInput> = {}): Promise<string> {
  const branchId = (await project.locate()).branch.id
  return (await project.api.turns.send({ branchId, prompt, approve: 'all', env: project.env, ...options })).id
}

export function asked(project: TestProject): Promise<Approval> {
  return vi.waitUntil(async () => (await project.api.inbox.list()).find((it) => it.approval)?.approval, patiently)
}

export async function chatOf(project: TestProject): Promise<Commit[]> {
  return (await project.api.branches.transcript({ branchId: (await project.locate()).branch.id })).commits.slice(1)
}

export async function branchLabelled(project: TestProject, label: string): Promise<Branch> {
  const { branches } = await project.api.sessions.get({ sessionId: (await project.locate()).session.id })
  return branches.find((branch) => branch.label === label)!
}

export function outputsOf({ parts }: Commit): string[] {
  return parts.flatMap((part) => (part.type === 'tool' ? part.output : []))
}

/** What the model was last told in the user's role. */
export function lastHeard(model: ScriptedModel): string[] {
  return model.requests.at(-1)!.messages.flatMap((message) => (message.role === 'user' ? textOf(message).trim() : []))
}
