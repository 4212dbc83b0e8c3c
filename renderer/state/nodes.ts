import { omit } from 'es-toolkit'
import { useEffect, useState } from 'react'
import type { Node } from '../../shared/sessions.ts'
import { api } from '../host/api.ts'
import { onEvent } from '../host/events.ts'
import { useSession } from './session.ts'

export interface Nodes {
  /** Oldest first; null until they are read. */
  readonly nodes: readonly Node[] | null
  readonly error: unknown
  readonly retry: () => void
}

/** The open session's nodes, kept current by the host's events. */
export function useNodes(): Nodes {
  const sessionId = useSession(({ session }) => session?.id)
  const [nodes, setNodes] = useState<readonly Node[] | null>(null)
  const [error, setError] = useState<unknown>(null)
  const [reads, setReads] = useState(0)
  const retry = (): void => setReads((count) => count + 1)

  useEffect(() => {
    if (!sessionId) return undefined
    let known: Map<string, Node> | null = null
    let active = true
    // What arrives during the read may be newer than its answer.
    const early: Node[] = []

    function show(changed: readonly Node[]): void {
      known ??= new Map()
      for (const node of changed) known.set(node.id, node)
      setNodes([...known.values()].sort((a, b) => a.sequence - b.sequence))
      setError(null)
    }

    const stopListening = onEvent(({ type, properties }) => {
      if (type === 'commit.changed' && properties.commit.sessionId === sessionId) {
        // Without its reply and images, which a graph of thousands must not hold.
        const node = omit(properties.commit, ['parts', 'images', 'text', 'prompt', 'files', 'merged'])
        if (known) show([node])
        else early.push(node)
      }
      if (type === 'connected' && !properties.resumed) retry()
      if (type === 'branch.deleted' && properties.sessionId === sessionId) retry()
    })
    api.sessions.graph({ sessionId }).then(
      (read) => active && show([...read, ...early]),
      (failure: unknown) => active && setError(failure),
    )
    return () => {
      active = false
      stopListening()
    }
  }, [sessionId, reads])

  return { nodes, error, retry }
}
